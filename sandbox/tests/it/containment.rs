//! What a job can and cannot do, on both backends.

use std::fs::{self, Permissions};
use std::net::TcpListener;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::{SocketAddr, UnixListener};

use pyrity_sandbox::{Backend, Job, Limits, Mount, Settings};

use crate::rig::{
    LONG, Scratch, eventually, on_both_backends, open, python, settings, shell, stdout,
};

on_both_backends!(
    attempts_to_get_out_fail,
    attempts_fail_too_when_a_mount_is_private_to_its_owner,
    a_job_has_no_privilege_and_only_its_own_variables,
    a_writable_mount_keeps_what_the_job_writes,
    a_project_under_usr_is_hidden,
    dropping_a_process_ends_all_that_it_started,
    a_job_outlives_the_thread_that_started_it,
);

const OUTCOMES: &str = "\
loopback: ECONNREFUSED
unix socket: ENOENT
abstract socket: ECONNREFUSED
own loopback: done
planted file: ENOENT
link out of a mount: ENOENT
caller's process: ESRCH
write root: EROFS
write /usr: EROFS
write /etc: EROFS
write a mount: EROFS
write /tmp: done
fill /tmp: ENOSPC
fill /dev/shm: ENOSPC
unmount: EPERM
new namespace: EPERM
raise a limit: EPERM
map memory: ENOMEM
allocate: MemoryError
fork loop: EAGAIN
";

fn attempts_to_get_out_fail(backend: Backend) {
    assert_eq!(attempts(backend, 0o755), OUTCOMES);
}

fn attempts_fail_too_when_a_mount_is_private_to_its_owner(backend: Backend) {
    assert_eq!(attempts(backend, 0o700), OUTCOMES);
}

fn attempts(backend: Backend, mode: u32) -> String {
    let (outside, code) = (Scratch::new(), Scratch::new());
    let planted = outside.write("secret", "secret");
    let socket = outside.path().join("socket");
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let _unix = UnixListener::bind(&socket).unwrap();
    let name = SocketAddr::from_abstract_name(socket.as_str()).unwrap();
    let _abstract = UnixListener::bind_addr(&name).unwrap();
    let script = code.write("attempts.py", include_str!("attempts.py"));
    symlink(&planted, code.path().join("link")).unwrap();
    for path in [&script, code.path()] {
        fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    }

    let port = tcp.local_addr().unwrap().port().to_string();
    let job = python("exec(open('attempts.py').read())")
        .args([port, socket.into(), planted.into(), std::process::id().to_string()])
        .mount(Mount::read_only(code.path(), "/code"))
        .workdir("/code");
    let limits = Some(Limits { memory: 256 << 20, processes: 16, tmp: 8 << 20 });
    stdout(&*open(backend), &Job { limits, ..job })
}

fn a_job_has_no_privilege_and_only_its_own_variables(backend: Backend) {
    let script = "tr '\\0' '\\n' < /proc/1/environ; ls /proc/1/fd; id -un; test $(id -u) != 0 && \
                  grep -E '^(Cap(Prm|Eff|Bnd)|NoNewPrivs|Seccomp):' /proc/1/status; \
                  tail -n +3 /proc/net/route";
    let seen = stdout(&*open(backend), &shell(script).env("GIVEN", "a b"));
    let none = "0000000000000000";
    let expected = format!(
        "PATH=/usr/local/bin:/usr/bin:/bin\nGIVEN=a b\nHOME=/tmp\n0\n1\n2\nsandbox\n\
         CapPrm:\t{none}\nCapEff:\t{none}\nCapBnd:\t{none}\nNoNewPrivs:\t1\nSeccomp:\t2\n"
    );
    assert_eq!(seen, expected);
}

fn a_writable_mount_keeps_what_the_job_writes(backend: Backend) {
    let folder = Scratch::new();
    let log = folder.write("a: b,c/old/log", "host\n");
    let job = shell("echo job >> old/log && cp /bin/sh /tmp/sh && /tmp/sh -c 'mkdir new'")
        .workdir("/a b")
        .mount(Mount::writable(folder.path().join("a: b,c"), "/a b"));
    stdout(&*open(backend), &job);
    assert_eq!(fs::read_to_string(log).unwrap(), "host\njob\n");
    assert!(folder.path().join("a: b,c/new").is_dir());
}

fn a_project_under_usr_is_hidden(backend: Backend) {
    let environment = Scratch::new();
    environment.write("package.py", "");
    let settings = Settings { hidden: vec!["/usr/share".into()], ..settings(backend) };
    let job = shell("find /usr/share; ! touch /usr/share/new")
        .mount(Mount::read_only("/usr", "/usr"))
        .mount(Mount::read_only(environment.path(), "/usr/share/venv"));
    let seen = stdout(&*pyrity_sandbox::open(&settings, None).unwrap(), &job);
    assert_eq!(seen, "/usr/share\n/usr/share/venv\n/usr/share/venv/package.py\n");
}

fn dropping_a_process_ends_all_that_it_started(backend: Backend) {
    let marker = format!("600.{}{}", std::process::id(), backend as u8);
    let job = shell("(setsid sleep $0 &); yes").args([&marker]);
    let mut process = open(backend).spawn(&job).unwrap();
    process.recv_line(LONG).unwrap();
    let wanted = format!("sleep\0{marker}\0");
    let is_running = || {
        let mut processes = fs::read_dir("/proc").unwrap().flatten();
        processes.any(|entry| {
            fs::read_to_string(entry.path().join("cmdline")).is_ok_and(|line| line == wanted)
        })
    };
    eventually("the daemon process started", is_running);
    drop(process);
    eventually("the daemon process ended", || !is_running());
}

fn a_job_outlives_the_thread_that_started_it(backend: Backend) {
    let starter = std::thread::spawn(move || open(backend).spawn(&Job::new("cat")).unwrap());
    let mut process = starter.join().unwrap();
    process.send(b"still here\n".into());
    assert_eq!(process.recv_line(LONG).unwrap(), b"still here");
}

#[test]
#[ignore = "needs a Docker daemon"]
fn both_backends_show_the_same_machine() {
    let job = shell(
        "id; hostname; umask; pwd; echo $$; nproc; ls -A / /etc /sys /tmp /proc/1/fd; ls /dev | grep -v core; \
         cat /proc/1/environ /etc/passwd /etc/group /etc/hostname /etc/resolv.conf; \
         getent hosts localhost; grep -E '^Sig(Blk|Ign)' /proc/self/status; echo again > /dev/stdout; \
         grep -E 'data|stack|core|open files' /proc/1/limits",
    );
    assert_eq!(stdout(&*open(Backend::Native), &job), stdout(&*open(Backend::Docker), &job));
}

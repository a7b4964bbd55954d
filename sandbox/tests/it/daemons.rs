//! Daemons that are absent, broken or set up otherwise, played by a mock; images; the choice of `auto`.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fs, thread};

use pyrity_sandbox::{Backend, Job, Mount, Settings, diagnose, open, run};

use crate::rig::{LONG, Scratch, eventually, settings, shell, stdout};

const ABLE: &str = r#"200 {"PidsLimit":true,"MemoryLimit":true,"CgroupVersion":"2"}"#;

/// A part of a request line, and the status and body to answer with, or `hang` or `vanish`.
type Answers = &'static [(&'static str, &'static str)];

const HEALTHY: Answers = &[
    ("/version", r#"200 {"ApiVersion":"1.41"}"#),
    ("/info", ABLE),
    ("/images/", "200 {}"),
    ("/containers/create", r#"201 {"Id":"1","Warnings":[]}"#),
    ("/attach", "101 "),
    ("/wait", "vanish"),
    ("", "204 "),
];

struct Mock {
    settings: Settings,
    requests: Arc<Mutex<String>>,
    _folder: Scratch,
}

impl Mock {
    fn new(answers: Answers) -> Self {
        let (folder, requests) = (Scratch::new(), Arc::default());
        let socket = folder.path().join("docker.sock");
        let (listener, log) = (UnixListener::bind(&socket).unwrap(), Arc::clone(&requests));
        thread::spawn(move || {
            let hung = listener.incoming().filter_map(|stream| serve(stream.ok()?, answers, &log));
            hung.collect::<Vec<_>>()
        });
        let hangs = answers.iter().any(|(_, answer)| *answer == "hang");
        let settings = Settings {
            docker_host: Some(format!("unix://{socket}")),
            patience: if hangs { Duration::from_secs(1) } else { LONG },
            ..settings(Backend::Docker)
        };
        Self { settings, requests, _folder: folder }
    }

    fn failure(&self) -> String {
        let output = open(&self.settings, None).and_then(|it| run(&*it, &Job::new("true"), LONG));
        output.unwrap_err().to_string()
    }

    fn was_asked(&self, text: &str) -> bool {
        self.requests.lock().unwrap().contains(text)
    }
}

/// Gives the connection back if it is to hang.
fn serve(mut stream: UnixStream, answers: Answers, log: &Mutex<String>) -> Option<UnixStream> {
    let mut reader = BufReader::new(&stream);
    let head: Vec<_> =
        (&mut reader).lines().map_while(Result::ok).take_while(|l| !l.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut request = head.first()?.clone();
    let (_, answer) = answers.iter().chain(HEALTHY).find(|(part, _)| request.contains(part))?;
    reader.take(length.unwrap_or(0)).read_to_string(&mut request).ok()?;
    log.lock().unwrap().push_str(&request);
    let Some((status, body)) = answer.split_once(' ') else {
        return (*answer == "hang").then_some(stream);
    };
    let _ = write!(stream, "HTTP/1.1 {status} X\r\ncontent-length: {}\r\n\r\n{body}", body.len());
    None
}

#[test]
fn a_failing_daemon_is_named_with_a_remedy() {
    let rows: &[(Answers, &str)] = &[
        (&[("/version", "hang")], "did not answer within"),
        (&[("/version", "vanish")], "does not answer"),
        (&[("/version", r#"403 {"message":"by policy"}"#)], "refused: by policy"),
        (&[("/create", r#"500 {"message":"disk full"}"#)], "refused: disk full"),
        (&[("/start", "hang")], "did not answer within"),
        (&[("/wait", "vanish")], "went away while a job ran"),
        (
            &[("/create", r#"400 {"message":"bind source path does not exist"}"#)],
            "inside a container",
        ),
        (
            &[("/info", r#"200 {"SecurityOptions":["name=rootless"],"CgroupVersion":"1"}"#)],
            "a rootless daemon needs cgroup v2",
        ),
    ];
    for (answers, expected) in rows {
        let failure = Mock::new(answers).failure();
        assert!(failure.contains(expected) && failure.contains("--sandbox native"), "{failure}");
    }
}

#[test]
fn a_container_that_did_not_start_is_removed() {
    let mock = Mock::new(&[("/start", r#"500 {"message":"no"}"#)]);
    mock.failure();
    eventually("it was removed", || mock.was_asked("DELETE /containers/pyrity-"));
}

#[test]
fn a_rootless_daemon_runs_the_job_as_the_caller() {
    let info = &[(
        "/info",
        r#"200 {"PidsLimit":true,"MemoryLimit":true,"SecurityOptions":["name=rootless"]}"#,
    )];
    for (answers, rootless) in [(&info[..], true), (&[], false)] {
        let mock = Mock::new(answers);
        mock.failure();
        assert_eq!(mock.was_asked(r#""User":"0:0""#), rootless);
    }
}

#[test]
fn podman_alone_is_spared_the_options_that_it_refuses_and_no_daemon_labels_a_job() {
    let info =
        &[("/info", r#"200 {"PidsLimit":true,"MemoryLimit":true,"ProductLicense":"Apache-2.0"}"#)];
    for (answers, is_podman) in [(&info[..], true), (&[], false)] {
        let mock = Mock::new(answers);
        mock.failure();
        for words in ["notmpcopyup", "mask=/etc/resolv.conf:", "seccomp=", r#""/usr/bin/env","-i""#]
        {
            assert_eq!(mock.was_asked(words), is_podman, "{words}");
        }
        assert_eq!(mock.was_asked("nr_inodes="), !is_podman);
        assert!(mock.was_asked("label=disable"));
    }
}

#[test]
fn without_a_local_daemon_auto_is_native_and_the_diagnosis_says_why() {
    let folder = Scratch::new();
    drop(UnixListener::bind(folder.path().join("dead")).unwrap());
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    for (host, expected) in [
        (format!("unix://{}/absent", folder.path()), "is not there"),
        (format!("unix://{}/dead", folder.path()), "does not answer"),
        (format!("tcp://{}", listener.local_addr().unwrap()), "a remote daemon cannot mount"),
    ] {
        let settings = Settings { docker_host: Some(host), ..Settings::default() };
        assert_eq!(open(&settings, None).unwrap().name(), "native");
        let [docker, native] = &diagnose(&settings)[..] else { panic!("two checks") };
        assert!(docker.detail.contains(expected) && docker.remedy.is_some(), "{docker:?}");
        assert_eq!((docker.ok, native.ok), (false, true));
    }
}

#[test]
fn an_image_needs_docker_and_is_never_pulled() {
    let mock = Mock::new(&[("/images/", r#"404 {"message":"no such image"}"#)]);
    let settings = Settings { image: Some("mine".into()), ..mock.settings.clone() };
    let job = Job { use_image: true, ..Job::new("true") };
    let error = open(&settings, None).unwrap().spawn(&job).unwrap_err().to_string();
    assert!(error.contains("docker pull mine") && !mock.was_asked("/images/create"), "{error}");
    let error = open(&Settings { backend: Backend::Native, ..settings }, None).err().unwrap();
    assert!(error.to_string().contains("--sandbox docker"), "{error}");
}

#[test]
#[ignore = "needs a Docker daemon"]
fn auto_is_docker_where_the_probe_runs_and_remembers_it() {
    let (cache, folder) = (Scratch::new(), Scratch::new());
    let settings = Settings { cache: Some(cache.path().into()), ..Settings::default() };
    let probe = shell("test -e /probed/file").mount(Mount::read_only(folder.path(), "/probed"));
    let choice = || open(&settings, Some(&probe)).unwrap().name();
    assert_eq!(choice(), "native");
    let file = folder.write("file", "");
    assert_eq!(choice(), "docker");
    fs::remove_file(file).unwrap();
    assert_eq!(choice(), "docker");
}

#[test]
#[ignore = "needs a Docker daemon"]
fn a_job_runs_in_the_configured_image_under_the_same_rules() {
    let (root, name) = (Scratch::new(), format!("pyrity-test:{}", std::process::id()));
    root.write("own", "from the image\n");
    let import = r#"cp --parents -L /bin/sh $(ldd /bin/sh | grep -o '/[^ ]*') . && mkdir -m 777 data &&
        tar c . | docker import -c 'ENV OWN=kept' -c 'ENTRYPOINT ["/absent"]' -c 'VOLUME /data' - $0"#;
    let imported = Command::new("sh").args(["-c", import, &name]).current_dir(root.path()).output();
    assert!(imported.unwrap().status.success());

    let sandbox =
        open(&Settings { image: Some(name.clone()), ..Settings::default() }, None).unwrap();
    let job = shell(
        "read text < /own; true > /tmp/x && echo $text $OWN; test -d /usr/bin || true > /data/x || echo sealed",
    );
    let seen = [true, false].map(|use_image| stdout(&*sandbox, &Job { use_image, ..job.clone() }));
    Command::new("docker").args(["rmi", "--force", &name]).output().unwrap();
    assert_eq!(seen, ["from the image kept\nsealed\n", "\n"]);
}

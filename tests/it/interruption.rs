//! A run that is interrupted or killed, or whose daemon fails, leaves nothing behind.

use std::io::{Read, Write};
use std::os::unix::net::UnixListener;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::fixture::{Fixture, Run};
use crate::shop;

const CONFIG: &str = "[inputs]\ngenerate = false\n[limits]\npython = 300\n\
                      [function.'slow.wait']\ninputs = ['1']\n";

#[test]
fn nothing_outlives_a_native_run() {
    ["INT", "KILL"].into_iter().for_each(|signal| end_a_capture("native", signal));
}

#[test]
#[ignore = "needs a Docker daemon"]
fn nothing_outlives_a_run_on_docker() {
    ["INT", "KILL"].into_iter().for_each(|signal| end_a_capture("docker", signal));
}

fn end_a_capture(backend: &str, signal: &str) {
    let seconds = format!("300.{}{}", std::process::id(), u8::from(backend == "docker"));
    let module = format!(
        "import subprocess\ndef wait(n: int) -> int:\n    \
         return subprocess.call(['sleep', '{seconds}'], start_new_session=True)\n"
    );
    let project = Fixture::new(&[("pyrity.toml", CONFIG), ("slow.py", &module)]);
    let mut command = project.command(&["capture", "--sandbox", backend]);
    let mut pyrity = command.stdout(Stdio::null()).spawn().unwrap();
    let pid = pyrity.id().to_string();
    let sleeps = || is_running(&format!("sleep\0{seconds}\0"));
    let has_container = || backend == "docker" && has_container(&pid);
    eventually("the call began", || {
        assert_eq!(pyrity.try_wait().unwrap(), None);
        sleeps()
    });
    assert_eq!(has_container(), backend == "docker");

    Command::new("sh").args(["-c", "kill -s $0 $1", signal, &pid]).status().unwrap();
    let status = pyrity.wait().unwrap();
    if signal == "INT" {
        assert_eq!((status.code(), sleeps(), has_container()), (Some(130), false, false));
    }
    eventually("everything ended", || !sleeps() && !has_container());
    assert!(!project.path("parity/corpus.json").exists());
}

#[test]
fn a_daemon_that_refuses_vanishes_or_hangs_gives_no_verdict() {
    let refusal = "HTTP/1.1 403 Forbidden\r\ncontent-length: 9\r\n\r\nby policy";
    for (answer, words) in [
        (Some(refusal), "refused: by policy"),
        (Some(""), "does not answer"),
        (None, "did not answer within"),
    ] {
        let project = shop::new();
        let listener = UnixListener::bind(project.path("docker.sock")).unwrap();
        // A listener that never accepts is a daemon that hangs.
        if let Some(answer) = answer {
            let listener = listener.try_clone().unwrap();
            thread::spawn(move || {
                let (mut stream, _) = listener.accept().unwrap();
                let _ = stream.read(&mut [0; 4096]);
                stream.write_all(answer.as_bytes())
            });
        }
        let mut command = project.command(&["check", "--sandbox", "docker"]);
        command.env("DOCKER_HOST", format!("unix://{}", project.path("docker.sock")));
        Run::from(command.output().unwrap()).exits(2).says(words).says("--sandbox native");
    }
}

fn is_running(command_line: &str) -> bool {
    let mut processes = fs::read_dir("/proc").unwrap().flatten();
    processes.any(|process| {
        fs::read_to_string(process.path().join("cmdline")).is_ok_and(|line| line == command_line)
    })
}

fn has_container(pid: &str) -> bool {
    let filter = format!("label=pyrity={pid}");
    let listed = Command::new("docker").args(["ps", "-aq", "--filter", &filter]).output().unwrap();
    assert!(listed.status.success());
    !listed.stdout.is_empty()
}

fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(120), "it never happened that {what}");
        thread::sleep(Duration::from_millis(50));
    }
}

//! Talking to a job, and learning how it ended.

use std::time::Duration;

use pyrity_sandbox::{Backend, Error, Exit, Job, Mount, Stopped, run};

use crate::rig::{LONG, on_both_backends, open, shell};

on_both_backends!(
    a_large_batch_is_sent_whole_before_any_is_read,
    a_line_survives_a_time_out_and_a_cut_line_is_dropped,
    an_endless_line_is_refused,
    a_job_past_its_time_is_killed_and_its_output_bounded,
    a_missing_program_or_mount_is_named,
);

const SHORT: Duration = Duration::from_millis(200);

fn a_large_batch_is_sent_whole_before_any_is_read(backend: Backend) {
    let mut process = open(backend).spawn(&Job::new("cat")).unwrap();
    let line = |n: u8| vec![b' ' + n; usize::from(n) << 15];
    (0..64).for_each(|n| process.send([line(n), vec![b'\n']].concat()));
    (0..64).for_each(|n| assert!(process.recv_line(LONG).unwrap() == line(n), "line {n}"));
    assert_eq!(process.finish(LONG), Exit::Code(0));
}

fn a_line_survives_a_time_out_and_a_cut_line_is_dropped(backend: Backend) {
    let job = shell("printf ha; read go; echo lf; printf cut; echo why >&2; exit 3");
    let mut process = open(backend).spawn(&job).unwrap();
    assert_eq!(process.recv_line(SHORT), Err(Stopped::Timeout));
    process.send(b"\n".into());
    assert_eq!(process.recv_line(LONG).unwrap(), b"half");
    assert_eq!(process.recv_line(LONG), Err(Stopped::Closed));
    assert_eq!(process.stderr_tail(), "why\n");
    assert_eq!(process.finish(LONG), Exit::Code(3));
}

fn an_endless_line_is_refused(backend: Backend) {
    let mut process = open(backend).spawn(&shell("cat /dev/zero")).unwrap();
    assert_eq!(process.recv_line(LONG), Err(Stopped::TooLong));
    assert_eq!(process.finish(LONG), Exit::Code(137));
}

fn a_job_past_its_time_is_killed_and_its_output_bounded(backend: Backend) {
    let job = shell("head -c 1000000 /dev/zero >&2; echo ready; yes >&2 & yes");
    let mut process = open(backend).spawn(&job).unwrap();
    process.recv_line(LONG).unwrap();
    assert_eq!(process.finish(SHORT), Exit::TimedOut);
    assert_eq!(process.stderr_tail().len(), 64 << 10);
}

fn a_missing_program_or_mount_is_named(backend: Backend) {
    let sandbox = open(backend);
    let error = run(&*sandbox, &Job::new("/no/program"), LONG).unwrap_err();
    assert!(matches!(&error, Error::Start { program, .. } if program == "/no/program"), "{error}");
    let job = Job::new("true").mount(Mount::read_only("/no/folder", "/code"));
    let error = run(&*sandbox, &job, LONG).unwrap_err().to_string();
    assert!(error.starts_with("cannot mount /no/folder"), "{error}");
}

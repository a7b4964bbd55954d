//! The backend that needs no daemon: namespaces, seccomp and resource limits.

mod ids;
mod launch;
mod obstacle;
mod recipe;
pub mod seccomp;
mod step;

use std::io::{self, PipeReader, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::fchown;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;

use super::keeper::{self, Keeper};
use super::view::View;
use crate::process::Sink;
use crate::{Error, Exit, Job, Process, Sandbox, Settings};
use ids::Ids;
pub use obstacle::in_container;
use step::Step;

const CHUNK: usize = 256 << 10;

pub struct Native {
    settings: Settings,
}

impl Native {
    /// Tries every step short of a program, so that a machine that forbids one says so at once.
    pub fn open(settings: &Settings) -> Result<Self, Error> {
        if let Some(image) = &settings.image {
            return Err(Error::Unavailable {
                cause: format!("the native sandbox cannot run the image `{image}`"),
                remedy: "use `--sandbox docker`, or remove `image` from [sandbox]".into(),
            });
        }
        obstacle::check_kernel(&rustix::system::uname().release().to_string_lossy())?;
        let native = Self { settings: settings.clone() };
        match native.spawn(&Job::new("/dev/null")) {
            Ok(_) | Err(Error::Start { .. }) => Ok(native),
            Err(error) => Err(error),
        }
    }
}

impl Sandbox for Native {
    fn name(&self) -> &'static str {
        "native"
    }

    fn spawn(&self, job: &Job) -> Result<Process, Error> {
        let view = View::new(job, &self.settings)?;
        let ids = Ids::new(view.user).map_err(refused("reading the user map"))?;
        if ids.privileged {
            ids.outside.take(view.mounts())?;
        }
        let steps = recipe::steps(job, &view, &ids).map_err(|cause| Error::start(job, cause))?;
        let started = start(job, &steps, &ids);
        keeper::sleep_if_stopped();
        started
    }
}

fn start(job: &Job, steps: &[Step], ids: &Ids) -> Result<Process, Error> {
    let failed = |cause: io::Error| Error::start(job, cause);
    let pipe = || io::pipe().map_err(failed);
    let (job_stdin, stdin) = pipe()?;
    let (stdout, job_stdout) = pipe()?;
    let (stderr, job_stderr) = pipe()?;
    let (mut report, job_report) = pipe()?;

    let child_end = [job_stdin.as_fd(), job_stdout.as_fd(), job_stderr.as_fd(), job_report.as_fd()];
    for pipe in &child_end[..3] {
        // Both are comforts: fewer switches, and a `/dev/stdout` that opens, as it does on Docker.
        let _ = rustix::pipe::fcntl_setpipe_size(pipe, CHUNK);
        let _ = fchown(pipe, Some(ids.outside.uid), None);
    }
    let Keeper { pid, lifeline, exit } =
        launch::start(child_end, steps).map_err(refused("making a user namespace"))?;
    drop((job_stdin, job_stdout, job_stderr, job_report));
    ids.write(pid).map_err(refused("mapping users"))?;
    lifeline.signal().map_err(failed)?;

    let mut bytes = Vec::new();
    report.read_to_end(&mut bytes).map_err(failed)?;
    if let Some((index, cause)) = launch::read_report(&bytes) {
        return Err(match steps.get(index) {
            Some(step) if step.is_the_jobs() => Error::start(job, format!("{step}: {cause}")),
            Some(step) => refused(&step.to_string())(cause),
            None => refused("making namespaces")(cause),
        });
    }
    let pump = move |sink: &Sink| {
        forward(stdout, stderr, sink);
        sink.close();
        let lost = || Exit::Lost("the native sandbox was killed from outside".into());
        exit.join().ok().flatten().map_or_else(lost, Exit::Code)
    };
    Process::new(stdin, pump, lifeline).map_err(failed)
}

fn refused(doing: &str) -> impl FnOnce(io::Error) -> Error {
    move |cause| obstacle::explain(&format!("{doing}: {cause}"))
}

/// Copies both pipes to the sink until both end.
fn forward(stdout: PipeReader, stderr: PipeReader, sink: &Sink) {
    type Forwarding = (PipeReader, fn(&Sink, &[u8]));
    let mut open: Vec<Forwarding> = vec![(stderr, Sink::stderr), (stdout, Sink::stdout)];
    let mut buffer = vec![0; CHUNK];
    while !open.is_empty() {
        let mut polled: Vec<_> =
            open.iter().map(|(pipe, _)| PollFd::new(pipe, PollFlags::IN)).collect();
        if retry_on_intr(|| poll(&mut polled, None)).is_err() {
            return;
        }
        let ready: Vec<_> = polled.iter().map(|pipe| !pipe.revents().is_empty()).collect();
        let mut ready = ready.into_iter();
        open.retain(|(pipe, deliver)| {
            if ready.next() != Some(true) {
                return true;
            }
            let count = retry_on_intr(|| rustix::io::read(pipe, &mut buffer[..])).unwrap_or(0);
            deliver(sink, &buffer[..count]);
            count > 0
        });
    }
}

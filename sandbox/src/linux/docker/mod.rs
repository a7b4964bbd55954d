//! The backend that runs each job in a container.

mod container;
mod daemon;
mod host;
mod image;
mod podman;
mod removal;

use std::io::{self, Write};
use std::pin::Pin;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use bollard::container::{AttachContainerResults, LogOutput};
use bollard::errors::Error as ApiError;
use bollard::query_parameters::{
    AttachContainerOptions, CreateContainerOptions, WaitContainerOptions,
};
use futures_util::StreamExt;
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::runtime::Runtime;

use super::keeper::{self, Lifeline};
use super::user::User;
use super::view::View;
use crate::process::Sink;
use crate::{Error, Exit, Job, Process, Sandbox, Settings};
use daemon::Daemon;
use host::DaemonFacts;
use image::Image;
use podman::Podman;

pub struct Docker {
    daemon: Daemon,
    facts: DaemonFacts,
    podman: Option<Podman>,
    settings: Settings,
    /// Held while importing, so that threads do not each import the same image.
    importing: Mutex<()>,
}

impl Docker {
    /// `greeting` is how long the daemon may take over its first answers.
    pub fn open(settings: &Settings, greeting: Duration) -> Result<Self, Error> {
        let daemon = Daemon::connect(host::socket(settings)?, greeting)?;
        let facts = DaemonFacts::new(daemon.ask(daemon.api.info())?)?;
        let daemon = Daemon { patience: settings.patience, ..daemon };
        let podman = facts.is_podman.then(Podman::new).transpose()?;
        Ok(Self { daemon, facts, podman, settings: settings.clone(), importing: Mutex::new(()) })
    }

    pub fn describe(&self) -> String {
        format!("the daemon at {} ({})", self.daemon.socket, self.facts.description)
    }

    /// Whether it refuses to mount a path that it does not see. Podman makes an empty folder there.
    pub fn checks_mounts(&self) -> bool {
        self.podman.is_none()
    }

    fn image_for(&self, job: &Job, user: User) -> Result<Image, Error> {
        match self.image().filter(|_| job.use_image) {
            Some(name) => image::configured(&self.daemon, name),
            None => {
                let _alone = self.importing.lock().unwrap_or_else(PoisonError::into_inner);
                image::empty(&self.daemon, user)
            }
        }
    }

    fn create(&self, job: &Job, name: &str) -> Result<Lifeline, Error> {
        let mut view = View::new(job, &self.settings)?;
        if self.facts.rootless {
            view.user = User::ROOT;
        } else {
            view.user.take(view.mounts())?;
        }
        let image = self.image_for(job, view.user)?;
        let mut body = container::describe(job, &view, &image, &self.facts);
        if let Some(podman) = &self.podman {
            podman.adapt(&mut body, job, &view);
        }
        let options = CreateContainerOptions { name: Some(name.into()), ..Default::default() };
        let lifeline = removal::on_release(&self.daemon.socket, name)
            .map_err(|cause| Error::start(job, cause))?;
        let created = self.daemon.in_time(self.daemon.api.create_container(Some(options), body))?;
        let _ = lifeline.signal();
        match created {
            Ok(_) => Ok(lifeline),
            Err(error) if error.to_string().contains("bind source path") => {
                Err(Error::Unavailable {
                    cause: format!("the daemon does not see this machine's files ({error})"),
                    remedy: "inside a container or with Docker Desktop, pass `--sandbox native`"
                        .into(),
                })
            }
            Err(error) => Err(self.daemon.explain(&error)),
        }
    }

    fn start(&self, job: &Job) -> Result<Process, Error> {
        let name = format!("pyrity-{}-{:016x}", std::process::id(), fastrand::u64(..));
        let lifeline = self.create(job, &name)?;
        let daemon = self.daemon.clone();

        // Asked first, since the container removes itself as soon as it ends.
        let waiting = daemon.runtime.spawn(exit_code(daemon.api.clone(), name.clone()));
        let streams = AttachContainerOptions {
            stream: true,
            stdin: true,
            stdout: true,
            stderr: true,
            ..Default::default()
        };
        let AttachContainerResults { mut output, input } =
            daemon.ask(daemon.api.attach_container(&name, Some(streams)))?;
        match daemon.in_time(daemon.api.start_container(&name, None))? {
            Err(ApiError::DockerResponseServerError { status_code: 400, message }) => {
                return Err(Error::start(job, message));
            }
            started => started.map_err(|error| daemon.explain(&error))?,
        }

        let stdin = Stdin { input, runtime: daemon.runtime };
        let pump = move |sink: &Sink| {
            while let Some(Ok(chunk)) = daemon.runtime.block_on(output.next()) {
                match chunk {
                    LogOutput::StdOut { message } => sink.stdout(&message),
                    LogOutput::StdErr { message } => sink.stderr(&message),
                    LogOutput::StdIn { .. } | LogOutput::Console { .. } => {}
                }
            }
            sink.close();
            match daemon.in_time(waiting) {
                Ok(Ok(Some(code))) => Exit::Code(code as i32),
                Ok(_) => Exit::Lost(daemon.fault("went away while a job ran".into()).to_string()),
                Err(error) => Exit::Lost(error.to_string()),
            }
        };
        Process::new(stdin, pump, lifeline).map_err(|cause| Error::start(job, cause))
    }
}

impl Sandbox for Docker {
    fn name(&self) -> &'static str {
        "docker"
    }

    fn image(&self) -> Option<&str> {
        self.settings.image.as_deref()
    }

    fn spawn(&self, job: &Job) -> Result<Process, Error> {
        let started = self.start(job);
        keeper::sleep_if_stopped();
        started
    }
}

async fn exit_code(api: bollard::Docker, container: String) -> Option<i64> {
    let options = WaitContainerOptions { condition: "next-exit".into() };
    match Box::pin(api.wait_container(&container, Some(options))).next().await? {
        Ok(response) => Some(response.status_code),
        Err(ApiError::DockerContainerWaitError { code, .. }) => Some(code),
        Err(_) => None,
    }
}

struct Stdin {
    input: Pin<Box<dyn AsyncWrite + Send>>,
    runtime: &'static Runtime,
}

impl Write for Stdin {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.runtime.block_on(self.input.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.runtime.block_on(self.input.flush())
    }
}

impl Drop for Stdin {
    fn drop(&mut self) {
        let _ = self.runtime.block_on(self.input.shutdown());
    }
}

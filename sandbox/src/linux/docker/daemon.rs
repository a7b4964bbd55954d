//! Requests to the daemon, each with a deadline.

use std::io;
use std::sync::LazyLock;
use std::time::Duration;

use bollard::API_DEFAULT_VERSION;
use bollard::errors::Error as ApiError;
use camino::Utf8PathBuf;
use tokio::runtime::{Builder, Runtime};

use crate::Error;

/// It only drives sockets, and lives as long as the process so that no job outlives it.
static RUNTIME: LazyLock<io::Result<Runtime>> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_all().build());

/// bollard's own deadline, out of the way: some daemons answer a `wait` only when the job ends.
const A_YEAR: u64 = 365 * 24 * 3600;

#[derive(Clone)]
pub struct Daemon {
    pub api: bollard::Docker,
    pub socket: Utf8PathBuf,
    pub runtime: &'static Runtime,
    pub patience: Duration,
}

impl Daemon {
    pub fn connect(socket: Utf8PathBuf, patience: Duration) -> Result<Self, Error> {
        let fault = |cause| Error::Daemon { socket: socket.to_string(), cause };
        let runtime =
            RUNTIME.as_ref().map_err(|error| fault(format!("cannot be asked: {error}")))?;
        let api = bollard::Docker::connect_with_unix(socket.as_str(), A_YEAR, API_DEFAULT_VERSION)
            .map_err(|_| fault("is not there".into()))?;
        let daemon = Self { api, socket, runtime, patience };
        let api = daemon.ask(daemon.api.clone().negotiate_version())?;
        Ok(Self { api, ..daemon })
    }

    pub fn ask<T>(&self, request: impl Future<Output = Result<T, ApiError>>) -> Result<T, Error> {
        self.in_time(request)?.map_err(|error| self.explain(&error))
    }

    pub fn in_time<T>(&self, request: impl Future<Output = T>) -> Result<T, Error> {
        self.runtime.block_on(async {
            tokio::time::timeout(self.patience, request).await.map_err(|_| {
                self.fault(format!("did not answer within {} s", self.patience.as_secs_f32()))
            })
        })
    }

    pub fn explain(&self, error: &ApiError) -> Error {
        if let ApiError::DockerResponseServerError { message, .. } = error {
            return self.fault(format!("refused: {}", message.trim()));
        }
        let mut root: &dyn std::error::Error = error;
        while let Some(source) = root.source() {
            root = source;
        }
        match root.downcast_ref::<io::Error>().map(io::Error::kind) {
            Some(io::ErrorKind::PermissionDenied) => Error::Unavailable {
                cause: format!("this user may not open the Docker socket {}", self.socket),
                remedy: "join the group that owns it, or pass `--sandbox native`".into(),
            },
            _ => self.fault(format!("does not answer: {root}")),
        }
    }

    pub fn fault(&self, cause: String) -> Error {
        Error::Daemon { socket: self.socket.to_string(), cause }
    }
}

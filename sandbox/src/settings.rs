//! The `[sandbox]` table of `pyrity.toml`.

use std::num::NonZeroU32;
use std::str::FromStr;
use std::time::Duration;

use camino::Utf8PathBuf;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Limits;

/// Which isolation to use.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    /// Docker where a container can run the host's interpreter, else native.
    #[default]
    Auto,
    /// A container for each worker.
    Docker,
    /// Linux namespaces and seccomp, with no daemon.
    Native,
}

impl FromStr for Backend {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "auto" => Ok(Self::Auto),
            "docker" => Ok(Self::Docker),
            "native" => Ok(Self::Native),
            _ => Err("expected auto, docker or native".into()),
        }
    }
}

/// How the code under test is isolated.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "SandboxSettings")]
pub struct Settings {
    /// Which isolation to use; `--sandbox` overrides it.
    pub backend: Backend,
    /// A local Docker image that holds the Python and its dependencies. It is never pulled.
    pub image: Option<String>,
    /// Compile the port in the sandbox, offline. False runs its build scripts on the host.
    pub build: bool,
    /// MiB that one process may allocate.
    pub memory: NonZeroU32,
    /// Processes and threads that one worker may have at once.
    pub processes: NonZeroU32,
    /// MiB that a worker may keep in its `/tmp`.
    pub tmp: NonZeroU32,
    /// A folder in which `auto` remembers that Docker works, which saves a container per run.
    #[serde(skip)]
    pub cache: Option<Utf8PathBuf>,
    /// A folder for the log of each job.
    #[serde(skip)]
    pub logs: Option<Utf8PathBuf>,
    /// Folders to keep from jobs even if they lie under `/usr`: the project and the port.
    #[serde(skip)]
    pub hidden: Vec<Utf8PathBuf>,
    /// The daemon's address, in place of `DOCKER_HOST`.
    #[serde(skip)]
    pub docker_host: Option<String>,
    /// How long the daemon may take over one request.
    #[serde(skip)]
    pub patience: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            backend: Backend::Auto,
            image: None,
            build: true,
            memory: const { NonZeroU32::new(2048).unwrap() },
            processes: const { NonZeroU32::new(256).unwrap() },
            tmp: const { NonZeroU32::new(256).unwrap() },
            cache: None,
            logs: None,
            hidden: Vec::new(),
            docker_host: None,
            patience: Duration::from_secs(60),
        }
    }
}

impl Settings {
    /// The limits of a job that brings none of its own.
    pub fn limits(&self) -> Limits {
        Limits {
            memory: u64::from(self.memory.get()) << 20,
            processes: self.processes.get().into(),
            tmp: u64::from(self.tmp.get()) << 20,
        }
    }
}

//! What to run, and what it may see and use.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;

/// A program to run in the sandbox.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Job {
    /// A path inside the sandbox, or a name on its `PATH`.
    pub program: Utf8PathBuf,
    pub args: Vec<String>,
    /// The only variables, but for defaults: `HOME` is `/tmp`, `PATH` the system's folders.
    /// An image's own variables are kept.
    pub env: BTreeMap<String, String>,
    pub mounts: Vec<Mount>,
    pub workdir: Utf8PathBuf,
    /// `None` takes the limits of the settings.
    pub limits: Option<Limits>,
    /// Run in the configured image, if there is one, in place of the host's `/usr`.
    pub use_image: bool,
}

/// A file or folder of the host, shown to a job.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Mount {
    pub host: Utf8PathBuf,
    /// An absolute path.
    pub guest: Utf8PathBuf,
    /// Only for folders that are pyrity's own: when root runs it, they are given to the job's user.
    pub writable: bool,
}

/// What a job may use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Limits {
    /// Bytes that one process may allocate.
    pub memory: u64,
    /// Processes and threads at once.
    pub processes: u64,
    /// Bytes in `/tmp`.
    pub tmp: u64,
}

impl Limits {
    /// Room for a compiler and a linker on every core.
    pub const BUILD: Self = Self { memory: 16 << 30, processes: 4096, tmp: 4 << 30 };
}

impl Job {
    /// A job that starts in `/tmp`, with no arguments and no mounts.
    pub fn new(program: impl Into<Utf8PathBuf>) -> Self {
        Self {
            program: program.into(),
            args: Vec::new(),
            env: BTreeMap::new(),
            mounts: Vec::new(),
            workdir: "/tmp".into(),
            limits: None,
            use_image: false,
        }
    }

    #[must_use]
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    #[must_use]
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.env.insert(name.into(), value.into());
        self
    }

    #[must_use]
    pub fn mount(mut self, mount: Mount) -> Self {
        self.mounts.push(mount);
        self
    }

    #[must_use]
    pub fn workdir(mut self, workdir: impl Into<Utf8PathBuf>) -> Self {
        self.workdir = workdir.into();
        self
    }
}

impl Mount {
    pub fn read_only(host: impl Into<Utf8PathBuf>, guest: impl Into<Utf8PathBuf>) -> Self {
        Self { host: host.into(), guest: guest.into(), writable: false }
    }

    pub fn writable(host: impl Into<Utf8PathBuf>, guest: impl Into<Utf8PathBuf>) -> Self {
        Self { host: host.into(), guest: guest.into(), writable: true }
    }
}

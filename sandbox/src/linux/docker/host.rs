//! Finds the daemon's socket, and judges whether the daemon can confine a job.

use std::env;

use bollard::models::SystemInfo;
use camino::Utf8PathBuf;

use crate::{Error, Settings};

pub fn socket(settings: &Settings) -> Result<Utf8PathBuf, Error> {
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
    match settings.docker_host.clone().or_else(|| variable("DOCKER_HOST")) {
        Some(host) => local(&host),
        None => usual(variable("XDG_RUNTIME_DIR")).find(|path| path.exists()).ok_or_else(|| {
            Error::Unavailable {
                cause: "no Docker or Podman socket was found".into(),
                remedy: "start the daemon, set DOCKER_HOST to its unix:// address, or pass \
                         `--sandbox native`"
                    .into(),
            }
        }),
    }
}

fn local(host: &str) -> Result<Utf8PathBuf, Error> {
    host.strip_prefix("unix://").map(Into::into).ok_or_else(|| Error::Unavailable {
        cause: "DOCKER_HOST is no unix:// socket, and a remote daemon cannot mount this machine's \
                Python and sources"
            .into(),
        remedy: "unset DOCKER_HOST, or pass `--sandbox native`".into(),
    })
}

/// Docker's, rootless Docker's, rootless Podman's and Podman's.
fn usual(runtime: Option<String>) -> impl Iterator<Item = Utf8PathBuf> {
    let in_runtime_folder = |name| runtime.as_ref().map(|folder| format!("{folder}/{name}"));
    let (docker, podman) = ("/var/run/docker.sock".into(), "/run/podman/podman.sock".into());
    let all = [
        Some(docker),
        in_runtime_folder("docker.sock"),
        in_runtime_folder("podman/podman.sock"),
        Some(podman),
    ];
    all.into_iter().flatten().map(Into::into)
}

/// What matters of a daemon.
#[derive(Debug)]
pub struct DaemonFacts {
    pub description: String,
    /// Then a container's root is the caller, and its other users cannot read the caller's files.
    pub rootless: bool,
    /// It maps users as `--userns-remap` does, which a container must opt out of to use mounts.
    pub remapped: bool,
    pub is_podman: bool,
    /// The cores to limit a container to, if the daemon can.
    pub cores: Option<i64>,
}

impl DaemonFacts {
    pub fn new(info: SystemInfo) -> Result<Self, Error> {
        let has = |option| info.security_options.iter().flatten().any(|found| found == option);
        let rootless = has("name=rootless");
        // No field names the product. Docker's licence is "Community Engine", or absent.
        let is_podman = info.product_license.as_deref() == Some("Apache-2.0");
        let description = format!(
            "{}{}version {}, cgroup v{}",
            if is_podman { "Podman, " } else { "" },
            if rootless { "rootless, " } else { "" },
            info.server_version.as_deref().unwrap_or("unknown"),
            info.cgroup_version.map_or("1".into(), |version| version.to_string()),
        );
        // Such a daemon accepts the limits and ignores them.
        if info.pids_limit != Some(true) || info.memory_limit != Some(true) {
            return Err(Error::Unavailable {
                cause: format!("the daemon ({description}) cannot limit memory and processes"),
                remedy: "enable those cgroup controllers (a rootless daemon needs cgroup v2 with \
                         systemd), or pass `--sandbox native`"
                    .into(),
            });
        }
        let available = std::thread::available_parallelism().map_or(1, |cores| cores.get() as i64);
        let cores =
            info.ncpu.filter(|_| info.cpu_cfs_quota == Some(true)).map(|all| all.min(available));
        Ok(Self { description, rootless, remapped: has("name=userns"), is_podman, cores })
    }
}

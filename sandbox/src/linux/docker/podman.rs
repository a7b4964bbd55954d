//! What Podman must be told otherwise than Docker, for a job to see the same machine.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::{env, fs};

use bollard::models::{ContainerCreateBody, Mount, MountType};
use tempfile::NamedTempFile;

use crate::linux::native::seccomp::{FAMILIES, FORBIDDEN};
use crate::linux::view::{self, View};
use crate::{Error, Job};

/// Beside a read-only root, Podman makes these writable, without a limit.
const WRITABLE_BY_DEFAULT: [&str; 2] = ["/run", "/var/tmp"];
const REFUSED_TMPFS_OPTIONS: [&str; 3] = ["uid=", "gid=", "nr_inodes="];

pub struct Podman {
    /// Podman would show a copy of the host's /etc/hosts.
    hosts: NamedTempFile,
    /// Its own seccomp profile lets a job make namespaces, in which it has every capability.
    profile: NamedTempFile,
}

impl Podman {
    pub fn new() -> Result<Self, Error> {
        let write = |text: &str| {
            let mut file = NamedTempFile::with_prefix("pyrity-podman-")?;
            file.write_all(text.as_bytes())?;
            fs::set_permissions(&file, fs::Permissions::from_mode(0o644)).map(|()| file)
        };
        let shared = |text: &str| write(text).map_err(Error::file("write in", env::temp_dir()));
        Ok(Self { hosts: shared(view::HOSTS)?, profile: shared(&seccomp_profile())? })
    }

    pub fn adapt(&self, container: &mut ContainerCreateBody, job: &Job, view: &View) {
        // It adds variables of its own, and those of its service that name a proxy.
        let is_settable = view.is_on_host && !job.program.as_str().contains('=');
        container.env = Some(if is_settable { Vec::new() } else { view.env.clone() });
        if let Some(words) = container.entrypoint.as_mut().filter(|_| is_settable) {
            let only_these = ["/usr/bin/env", "-i"].map(String::from).into_iter();
            words.splice(..0, only_these.chain(view.env.clone()));
        }
        // To remove a container, it first asks the job to stop, and waits.
        (container.stop_signal, container.stop_timeout) = (Some("SIGKILL".into()), Some(0));

        let host = container.host_config.get_or_insert_default();
        let masked = host.masked_paths.take().unwrap_or_default();
        host.security_opt.get_or_insert_default().extend([
            format!("mask={}", masked.join(":")),
            format!("seccomp={}", self.profile.path().display()),
        ]);
        let tmpfs = host.tmpfs.get_or_insert_default();
        let is_free = |path: &&str| view.mounts().all(|mount| mount.guest != *path);
        for path in WRITABLE_BY_DEFAULT.into_iter().filter(is_free) {
            tmpfs.insert(path.into(), "ro,mode=755".into());
        }
        for (path, options) in tmpfs {
            let is_known = |it: &&str| !REFUSED_TMPFS_OPTIONS.iter().any(|key| it.starts_with(key));
            let known = Vec::from_iter(options.split(',').filter(is_known)).join(",");
            // It would fill the folder with what that hides. `U` makes it the job's own.
            *options = known + if path == "/tmp" { ",notmpcopyup,U" } else { ",notmpcopyup" };
        }
        host.mounts.get_or_insert_default().push(Mount {
            typ: Some(MountType::BIND),
            source: Some(self.hosts.path().display().to_string()),
            target: Some("/etc/hosts".into()),
            read_only: Some(true),
            ..Default::default()
        });
    }
}

/// What the native backend refuses, as a profile in JSON.
fn seccomp_profile() -> String {
    let refuse = |call: &str, errno: i32, condition: &str| {
        format!(
            r#"{{"names":["{call}"],"action":"SCMP_ACT_ERRNO","errnoRet":{errno},"args":[{condition}]}}"#
        )
    };
    let if_first = |call: &str, operator: &str, value: i32| {
        let condition = format!(
            r#"{{"index":0,"op":"SCMP_CMP_{operator}","value":{value},"valueTwo":{value}}}"#
        );
        refuse(call, libc::EPERM, &condition)
    };
    let calls = FORBIDDEN.iter().map(|(name, _)| name.trim_start_matches("SYS_"));
    let mut rules: Vec<_> = calls.map(|call| refuse(call, libc::EPERM, "")).collect();
    rules.push(refuse("clone3", libc::ENOSYS, ""));
    rules.push(if_first("clone", "MASKED_EQ", libc::CLONE_NEWUSER));
    let last = FAMILIES.into_iter().max().unwrap_or_default();
    let others = (0..last).filter(|family| !FAMILIES.contains(family));
    rules.extend(others.map(|family| if_first("socket", "EQ", family)));
    rules.push(if_first("socket", "GT", last));
    format!(r#"{{"defaultAction":"SCMP_ACT_ALLOW","syscalls":[{}]}}"#, rules.join(","))
}

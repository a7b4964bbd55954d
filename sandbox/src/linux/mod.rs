//! The two backends, and the choice between them.

mod docker;
mod keeper;
mod native;
mod user;
mod view;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use crate::{Backend, Check, Error, Job, Mount, Sandbox, Settings, run};
use docker::Docker;
pub use keeper::{sleep_if_stopped, stop_all};
use native::Native;

/// A daemon answers its first questions from memory, so silence this long means that it hangs.
const GREETING: Duration = Duration::from_secs(15);

pub fn open(settings: &Settings, probe: Option<&Job>) -> Result<Arc<dyn Sandbox>, Error> {
    let docker = || open_docker(settings);
    match settings.backend {
        Backend::Native => Ok(Arc::new(Native::open(settings)?)),
        Backend::Auto if settings.image.is_none() => {
            match docker().and_then(|docker| try_once(docker, settings, probe)) {
                Ok(docker) => Ok(Arc::new(docker)),
                Err(docker) => match Native::open(settings) {
                    Ok(native) => Ok(Arc::new(native)),
                    Err(native) => {
                        Err(Error::NoSandbox { docker: docker.into(), native: native.into() })
                    }
                },
            }
        }
        Backend::Auto | Backend::Docker => match docker()? {
            docker if docker.checks_mounts() => Ok(Arc::new(docker)),
            docker => Ok(Arc::new(try_once(docker, settings, None)?)),
        },
    }
}

pub fn diagnose(settings: &Settings) -> Vec<Check> {
    let job = Job { use_image: true, ..Job::new("true") };
    let docker = open_docker(settings).and_then(|docker| {
        try_out(&docker, settings, &job)?;
        Ok(format!("{} runs containers", docker.describe()))
    });
    let native = Native::open(settings).and_then(|native| {
        try_out(&native, settings, &job)?;
        let inside = if native::in_container(Path::new("/")) { ", inside a container" } else { "" };
        Ok(format!("namespaces and seccomp work{inside}"))
    });
    let check = |(name, result): (&str, Result<String, Error>)| match result {
        Ok(detail) => Check { name: name.into(), ok: true, detail, remedy: None },
        Err(error) => error.into_check(name),
    };
    [("docker", docker), ("native", native)].map(check).into()
}

fn open_docker(settings: &Settings) -> Result<Docker, Error> {
    Docker::open(settings, GREETING.min(settings.patience))
}

/// Runs the probe unless it has worked on this daemon since the machine started.
fn try_once(docker: Docker, settings: &Settings, probe: Option<&Job>) -> Result<Docker, Error> {
    let probe = probe.cloned().unwrap_or_else(|| Job::new("true"));
    let boot = fs::read("/proc/sys/kernel/random/boot_id").ok();
    let mounts = fs::read_link("/proc/self/ns/mnt").ok();
    let mut hasher = DefaultHasher::new();
    (docker.describe(), &probe, boot, mounts, user::User::caller().uid).hash(&mut hasher);
    let name = format!("docker-{:016x}", hasher.finish());
    let note = settings.cache.as_ref().map(|cache| cache.join(name));
    if !note.as_ref().is_some_and(|note| note.exists()) {
        try_out(&docker, settings, &probe)?;
        // Without the note, the next run only probes again.
        let _ = note.map(|note| fs::write(note, ""));
    }
    Ok(docker)
}

/// Also has a new file read through a mount. A daemon with another file system cannot mount it, and
/// a security module may let it be mounted and not read.
fn try_out(sandbox: &dyn Sandbox, settings: &Settings, job: &Job) -> Result<(), Error> {
    let cache = settings.cache.as_ref().filter(|cache| fs::create_dir_all(cache).is_ok());
    let parent = cache.map_or_else(env::temp_dir, PathBuf::from);
    let fresh = tempfile::tempdir_in(&parent).map_err(Error::file("write in", &parent))?;
    let file = fresh.path().join("file");
    let share = |path: &Path| fs::set_permissions(path, fs::Permissions::from_mode(0o755));
    (fs::write(&file, "").and_then(|()| share(&file)).and_then(|()| share(fresh.path())))
        .map_err(Error::file("write in", &parent))?;
    let mount = Mount::read_only(&*fresh.path().to_string_lossy(), "/.probe");
    let read =
        run(sandbox, &Job::new("cat").args(["/.probe/file"]).mount(mount), settings.patience)?;
    if !read.exit.success() {
        return Err(Error::Unavailable {
            cause: format!("a job cannot read this machine's files ({})", read.stderr.trim()),
            remedy: "where the daemon has another file system, pass `--sandbox native`".into(),
        });
    }
    let output = run(sandbox, job, settings.patience)?;
    if output.exit.success() {
        return Ok(());
    }
    Err(Error::start(job, format!("it ended with {}: {}", output.exit, output.stderr.trim())))
}

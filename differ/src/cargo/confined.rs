//! Cargo in the sandbox: offline, on a filtered copy of the port, without the user's credentials.

use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_sandbox::{Exit, Job, Limits, Mount, Output, Sandbox};

use super::{Cargo, config};
use crate::{Error, files};

const PATIENCE: Duration = Duration::from_secs(3600);

pub struct Confined<'a> {
    sandbox: &'a dyn Sandbox,
    /// With everything mounted where the host has it, so that paths mean the same on both sides.
    job: Job,
    work: Utf8PathBuf,
}

impl<'a> Confined<'a> {
    /// `sources` show the copies of the port's folders. Each workspace has a target folder of its own.
    pub fn new(
        sandbox: &'a dyn Sandbox,
        cargo: &Cargo,
        sources: &[Mount],
        workspace: &Utf8Path,
    ) -> Result<Self, Error> {
        let (harness, work) = (workspace.to_owned(), workspace.with_extension("confined"));
        let sysroot = Utf8PathBuf::from(cargo.ask_rustc("--print=sysroot")?);
        let home = config::cargo_home();
        files::make_folder(&work.join("target"))?;
        files::make_folder(&harness)?;
        let mut job = Job::new(sysroot.join("bin/cargo"))
            .env("PATH", format!("{sysroot}/bin:/usr/local/bin:/usr/bin:/bin"))
            .env("CARGO_HOME", home.as_str())
            .env("CARGO_NET_OFFLINE", "true")
            // It finds the crate's configuration from where it starts.
            .workdir(if sources.is_empty() { &harness } else { &cargo.home })
            .mount(Mount::read_only(&harness, &harness))
            .mount(Mount::writable(work.join("target"), work.join("target")));
        job.limits = Some(Limits::BUILD);

        let (users, mut shared) = config::package_sources(&home.join("config.toml"));
        let mut configs = vec![(home.join("config.toml"), users)];
        for file in config::config_files(&cargo.home) {
            shared.extend(config::package_sources(&file).1);
            configs.push((file.clone(), config::without_tokens(&file)));
        }
        for (number, (file, config)) in configs.into_iter().enumerate() {
            let copy = work.join(format!("config-{number}.toml"));
            files::write(&copy, config.to_string())?;
            job.mounts.push(Mount::read_only(copy, file));
        }
        shared.extend([sysroot, home.join("registry"), home.join("git")]);
        let shared = shared.into_iter().filter(|folder| folder.is_dir() && folder != "/usr");
        job.mounts.extend(shared.map(|folder| Mount::read_only(&folder, &folder)));

        // A mount inside a read-only one needs its place to exist.
        for (tree, inner) in
            sources.iter().flat_map(|tree| job.mounts.iter().map(move |it| (tree, it)))
        {
            match inner.guest.strip_prefix(&tree.guest).map(|inside| tree.host.join(inside)) {
                Ok(place) if inner.host.is_dir() => files::make_folder(&place)?,
                Ok(place) if !place.exists() => files::write(&place, "")?,
                _ => {}
            }
        }
        job.mounts.extend(sources.iter().cloned());
        job.mounts.sort_by_key(|mount| mount.guest.clone());
        Ok(Self { sandbox, job, work })
    }

    pub fn target(&self) -> Utf8PathBuf {
        self.work.join("target")
    }

    pub fn cargo(&self, words: &[&str], variables: &[(&str, &str)]) -> Result<Output, Error> {
        let mut job = self.job.clone().args(words.iter().copied());
        job.env.extend(variables.iter().map(|&(name, value)| (name.into(), value.into())));
        let output = pyrity_sandbox::run(self.sandbox, &job, PATIENCE)?;
        match output.exit {
            Exit::Lost(cause) => Err(pyrity_sandbox::Error::Lost(cause).into()),
            _ => Ok(output),
        }
    }
}

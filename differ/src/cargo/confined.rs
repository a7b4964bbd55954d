//! Cargo in the sandbox: offline, on a filtered copy of the port, without the user's credentials.

use std::time::Duration;
use std::{env, fs};

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_sandbox::{Exit, Job, Limits, Mount, Output, Sandbox, filtered_copy};
use toml::Table;

use super::{Cargo, Project};
use crate::{Error, files};

const PATIENCE: Duration = Duration::from_secs(3600);

pub struct Confined<'a> {
    sandbox: &'a dyn Sandbox,
    /// With everything mounted where the host has it, so that paths mean the same on both sides.
    job: Job,
    work: Utf8PathBuf,
}

impl<'a> Confined<'a> {
    pub fn new(
        sandbox: &'a dyn Sandbox,
        cargo: &Cargo,
        project: &Project,
        work: &Utf8Path,
    ) -> Result<Self, Error> {
        let work = work.join("confined");
        let sysroot = Utf8PathBuf::from(cargo.ask_rustc("--print=sysroot")?);
        let default_home = || Some(format!("{}/.cargo", env::var("HOME").ok()?));
        let home = Utf8PathBuf::from(
            env::var("CARGO_HOME").ok().or_else(default_home).unwrap_or_else(|| "/cargo".into()),
        );
        files::write(&work.join("home/config.toml"), registries(&home).to_string())?;
        files::make_folder(&work.join("target"))?;
        let mut job = Job::new(sysroot.join("bin/cargo"))
            .env("PATH", format!("{sysroot}/bin:/usr/local/bin:/usr/bin:/bin"))
            .env("CARGO_HOME", home.as_str())
            .env("CARGO_NET_OFFLINE", "true")
            .mount(Mount::read_only(work.join("home/config.toml"), home.join("config.toml")))
            .mount(Mount::writable(work.join("target"), work.join("target")));
        job.limits = Some(Limits::BUILD);
        let shared = [sysroot, home.join("registry"), home.join("git")];
        let shared = shared.into_iter().filter(|folder| folder.is_dir() && folder != "/usr");
        job.mounts.extend(shared.map(|folder| Mount::read_only(&folder, &folder)));
        for (number, tree) in project.local.iter().flat_map(|local| local.trees()).enumerate() {
            let copy = work.join(format!("source-{number}"));
            filtered_copy(&tree, &copy, &[work.parent().unwrap_or(&work).into()])?;
            // Mounts inside a read-only one need their folders to exist.
            if let Ok(inside) = work.strip_prefix(&tree) {
                files::make_folder(&copy.join(inside).join("target"))?;
                files::make_folder(&copy.join(inside).with_file_name("harness"))?;
            }
            job.mounts.push(Mount::read_only(copy, tree));
        }
        Ok(Self { sandbox, job, work })
    }

    pub fn target(&self) -> Utf8PathBuf {
        self.work.join("target")
    }

    /// Runs cargo in a folder, which is shown to it unless it is the port's.
    pub fn cargo(
        &self,
        words: &[&str],
        variables: &[(&str, &str)],
        folder: &Utf8Path,
    ) -> Result<Output, Error> {
        let mut job = self.job.clone().args(words.iter().copied()).workdir(folder);
        job.env.extend(variables.iter().map(|&(name, value)| (name.into(), value.into())));
        if self.work.parent() == folder.parent() {
            job.mounts.push(Mount::read_only(folder, folder));
        }
        job.mounts.sort_by_key(|mount| mount.guest.clone());
        let output = pyrity_sandbox::run(self.sandbox, &job, PATIENCE)?;
        match output.exit {
            Exit::Lost(cause) => Err(pyrity_sandbox::Error::Lost(cause).into()),
            _ => Ok(output),
        }
    }
}

/// Of the user's Cargo configuration, only where packages come from.
fn registries(home: &Utf8Path) -> Table {
    let text = fs::read_to_string(home.join("config.toml")).unwrap_or_default();
    let mut config: Table = text.parse().unwrap_or_default();
    config.retain(|key, _| matches!(key, "source" | "registries"));
    let named = config.get_mut("registries").and_then(toml::Value::as_table_mut);
    for registry in named
        .into_iter()
        .flat_map(Table::iter_mut)
        .filter_map(|(_, registry)| registry.as_table_mut())
    {
        registry.retain(|key, _| key == "index");
    }
    config
}

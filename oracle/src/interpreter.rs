//! Finds the user's Python, and the folders that it needs, without running any of their code.

use std::{env, fs};

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_sandbox::{Job, Mount};

use crate::{Error, shims, sites};

/// Only these parts of a prefix are shown, since a prefix can be a home or a project folder.
const PREFIX_PARTS: &[&str] = &["bin", "lib", "lib64", "share/zoneinfo", "pyvenv.cfg"];
/// The prefixes that every sandbox shows as a whole.
const SYSTEM_PREFIXES: &[&str] = &["/", "/usr", "/usr/local"];
/// Where projects keep their environment.
const ENVIRONMENTS: &[&str] = &[".venv", "venv", "env", ".pixi/envs/default"];

/// A Python installation, with its virtual environment if it has one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Interpreter {
    /// As the user knows it.
    path: Utf8PathBuf,
    /// The binary itself, behind all links and shims.
    binary: Utf8PathBuf,
    venv: Option<Utf8PathBuf>,
    /// What must be visible for it to run.
    folders: Vec<Utf8PathBuf>,
    /// The folders in which its packages are installed.
    sites: Vec<Utf8PathBuf>,
    in_image: bool,
}

/// The configured interpreter, else that of the active or nearest environment, else `python3`.
///
/// `configured` is an executable, an environment's folder, or a name on `PATH`.
pub fn find_interpreter(
    configured: Option<&Utf8Path>,
    near: &Utf8Path,
) -> Result<Interpreter, Error> {
    let near = near.canonicalize_utf8().unwrap_or_else(|_| near.into());
    let wanted = configured.map(Utf8Path::to_owned).or_else(|| environment_near(&near));
    let wanted = wanted.unwrap_or_else(|| "python3".into());
    locate(&wanted, &near)
        .and_then(Interpreter::at)
        .map_err(|cause| Error::Interpreter { name: wanted.into(), cause })
}

fn environment_near(near: &Utf8Path) -> Option<Utf8PathBuf> {
    let variable = |name| env::var(name).ok().filter(|path| !path.is_empty()).map(Into::into);
    let of_uv: Option<Utf8PathBuf> = variable("UV_PROJECT_ENVIRONMENT");
    let names = || of_uv.iter().map(|name| name.as_str()).chain(ENVIRONMENTS.iter().copied());
    let nearest = near.ancestors().flat_map(|folder| names().map(|name| folder.join(name)));
    // Conda's base environment is active in every shell, so a project's own comes first.
    (variable("VIRTUAL_ENV").into_iter().chain(nearest).chain(variable("CONDA_PREFIX")))
        .find(|folder| folder.join("bin/python").exists())
}

fn locate(wanted: &Utf8Path, near: &Utf8Path) -> Result<Utf8PathBuf, String> {
    let path = if wanted.join("bin/python").exists() {
        wanted.join("bin/python")
    } else if wanted.as_str().contains('/') {
        wanted.to_owned()
    } else {
        let found = which::which(wanted).map_err(|_| "it is not on PATH")?;
        Utf8PathBuf::try_from(found).map_err(|error| error.to_string())?
    };
    let folder = path.parent().unwrap_or(&path).canonicalize_utf8();
    let folder = folder.map_err(|error| error.to_string())?;
    let path = folder.join(path.file_name().unwrap_or_default());
    if folder.file_name() != Some("shims") || folder.starts_with(near) {
        return Ok(path);
    }
    shims::resolve(&path, near)
}

/// The sorted entries of a folder; none if it cannot be read.
pub(crate) fn entries(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let found = folder.read_dir_utf8().into_iter().flatten().flatten();
    let mut paths: Vec<_> = found.map(camino::Utf8DirEntry::into_path).collect();
    paths.sort();
    paths
}

fn prefix_of(executable: &Utf8Path) -> &Utf8Path {
    executable.ancestors().nth(2).unwrap_or(Utf8Path::new("/"))
}

fn venv_setting(venv: &Utf8Path, name: &str) -> Option<String> {
    let config = fs::read_to_string(venv.join("pyvenv.cfg")).ok()?;
    let pairs = config.lines().filter_map(|line| line.split_once('='));
    pairs.filter(|(key, _)| key.trim() == name).map(|(_, value)| value.trim().into()).next()
}

impl Interpreter {
    fn at(path: Utf8PathBuf) -> Result<Self, String> {
        let binary = path.canonicalize_utf8().map_err(|error| error.to_string())?;
        if !binary.is_file() {
            return Err("it is a folder without bin/python".into());
        }
        // The folder of the interpreter from which a virtual environment was made.
        let home = venv_setting(prefix_of(&path), "home").map(Utf8PathBuf::from);
        let venv = home.is_some().then(|| prefix_of(&path).to_owned());
        let base = home.map(|home| home.join("python"));
        let real_base = base.as_ref().and_then(|base| prefix_of(base).canonicalize_utf8().ok());
        let prefixes = [Some(prefix_of(&binary)), venv.as_deref(), base.as_deref().map(prefix_of)];
        let mut folders: Vec<_> = (prefixes.into_iter().chain([real_base.as_deref()]).flatten())
            .filter(|prefix| !SYSTEM_PREFIXES.contains(&prefix.as_str()))
            .flat_map(|prefix| PREFIX_PARTS.iter().map(|part| prefix.join(part)))
            .collect();
        if binary.starts_with("/nix/store") {
            folders.push("/nix/store".into());
        }
        let mut sites = Vec::from_iter(venv.iter().flat_map(|venv| sites::under_prefix(venv)));
        let has_system_packages = |venv| {
            venv_setting(venv, "include-system-site-packages").is_some_and(|it| it == "true")
        };
        if venv.as_deref().is_none_or(has_system_packages) {
            sites
                .extend(sites::under_prefix(base.as_deref().map_or(prefix_of(&binary), prefix_of)));
            let user = user_base().zip(binary.file_name());
            let user = user.map(|(base, version)| base.join("lib").join(version));
            sites.extend(user.iter().map(|library| library.join("site-packages")));
            folders.extend(user);
        }
        let sites = sites::with_layers(sites);
        folders.extend(sites.iter().flat_map(|site| sites::stores(site)).chain(sites.clone()));
        folders.retain(|folder| folder.exists());
        folders.sort();
        folders.dedup_by(|inner, outer| inner.starts_with(outer));
        Ok(Self { path, binary, venv, folders, sites, in_image: false })
    }

    /// The Python of `[sandbox] image`: a path or a name inside it, by default `python3`.
    pub fn in_image(configured: Option<&Utf8Path>) -> Self {
        let path = configured.unwrap_or("python3".into()).to_owned();
        let (folders, sites) = Default::default();
        Self { binary: path.clone(), path, venv: None, folders, sites, in_image: true }
    }

    pub fn path(&self) -> &Utf8Path {
        &self.path
    }

    /// A job that prints the version, such as `Python 3.12.1`, wherever this interpreter can run.
    pub fn probe_job(&self) -> Job {
        self.job().args(["-I", "-S", "-c", "import sys; print('Python', sys.version.split()[0])"])
    }

    pub(crate) fn job(&self) -> Job {
        let mut job = Job::new(&self.binary);
        job.use_image = self.in_image;
        job.mounts.extend(self.folders.iter().map(|folder| Mount::read_only(folder, folder)));
        match user_base().filter(|base| self.sites.iter().any(|site| site.starts_with(base))) {
            Some(base) => job.env("PYTHONUSERBASE", base),
            None => job,
        }
    }

    pub(crate) fn is_in_image(&self) -> bool {
        self.in_image
    }

    /// Its virtual environment, if it has one.
    pub fn venv(&self) -> Option<&Utf8Path> {
        self.venv.as_deref()
    }

    /// The folders in which this interpreter's own packages are installed.
    pub(crate) fn site_folders(&self) -> &[Utf8PathBuf] {
        &self.sites
    }
}

/// Where `pip install --user` puts packages.
fn user_base() -> Option<Utf8PathBuf> {
    env::var("HOME").ok().map(|home| Utf8PathBuf::from(home).join(".local"))
}

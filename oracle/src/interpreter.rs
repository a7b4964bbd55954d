//! Finds the user's Python, and the folders that it needs, without running any of their code.

use std::process::{Command, Stdio};
use std::{env, fs};

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_sandbox::{Job, Mount};

use crate::Error;

/// Only these parts of a prefix are shown, since a prefix can be a home or a project folder.
const PREFIX_PARTS: &[&str] = &["bin", "lib", "lib64", "share/zoneinfo", "pyvenv.cfg"];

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
    let nearest = near.ancestors().flat_map(|dir| [".venv", "venv", "env"].map(|n| dir.join(n)));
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
    pyenv_choice(&path, near).map_or_else(|| ask_shim(&path), Ok)
}

/// What pyenv would run, read from its files: its shim takes longer than a whole capture.
fn pyenv_choice(shim: &Utf8Path, near: &Utf8Path) -> Option<Utf8PathBuf> {
    let root = shim.parent()?.parent()?;
    let files = near.ancestors().map(|folder| folder.join(".python-version"));
    let chosen = env::var("PYENV_VERSION").ok().or_else(|| {
        files.chain([root.join("version")]).find_map(|file| fs::read_to_string(file).ok())
    })?;
    let installed = entries(&root.join("versions"));
    chosen.split([':', ' ', '\r', '\n']).find_map(|version| {
        let patch = |folder: &Utf8PathBuf| match folder.file_name()?.strip_prefix(version)? {
            "" => Some(u32::MAX),
            rest => rest.strip_prefix('.')?.parse().ok(),
        };
        let (_, newest) = installed.iter().filter_map(|dir| Some((patch(dir)?, dir))).max()?;
        Some(newest.join("bin").join(shim.file_name()?)).filter(|path| path.exists())
    })
}

/// Away from the project, and with `-I -S`, neither its files nor a `.pth` file can take part.
fn ask_shim(shim: &Utf8Path) -> Result<Utf8PathBuf, String> {
    let output = Command::new(shim)
        .args(["-I", "-S", "-c", "import sys; print(sys.executable)"])
        .current_dir("/")
        .stdin(Stdio::null())
        .output()
        .map_err(|error| error.to_string())?;
    if output.status.success() {
        Ok(String::from_utf8_lossy(&output.stdout).trim_end().into())
    } else {
        let said = String::from_utf8_lossy(&output.stderr);
        Err(format!("its shim says: {}", said.lines().next().unwrap_or("nothing")))
    }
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

/// The folder of the interpreter from which a virtual environment was made.
fn venv_home(venv: &Utf8Path) -> Option<Utf8PathBuf> {
    let config = fs::read_to_string(venv.join("pyvenv.cfg")).ok()?;
    let pairs = config.lines().filter_map(|line| line.split_once('='));
    pairs.filter(|(key, _)| key.trim() == "home").map(|(_, home)| home.trim().into()).next()
}

impl Interpreter {
    fn at(path: Utf8PathBuf) -> Result<Self, String> {
        let binary = path.canonicalize_utf8().map_err(|error| error.to_string())?;
        if !binary.is_file() {
            return Err("it is a folder without bin/python".into());
        }
        let home = venv_home(prefix_of(&path));
        let venv = home.is_some().then(|| prefix_of(&path).to_owned());
        let base = home.map(|home| home.join("python"));
        let real_base = base.as_ref().and_then(|base| prefix_of(base).canonicalize_utf8().ok());
        let prefixes = [Some(prefix_of(&binary)), venv.as_deref(), base.as_deref().map(prefix_of)];
        let mut folders: Vec<_> = (prefixes.into_iter().chain([real_base.as_deref()]).flatten())
            .filter(|prefix| !prefix.starts_with("/usr") && *prefix != "/")
            .flat_map(|prefix| PREFIX_PARTS.iter().map(|part| prefix.join(part)))
            .collect();
        if binary.starts_with("/nix/store") {
            folders.push("/nix/store".into());
        }
        if venv.is_none() {
            let user = user_base().zip(binary.file_name());
            folders.extend(user.map(|(base, version)| base.join("lib").join(version)));
        }
        folders.retain(|folder| folder.exists());
        folders.sort();
        folders.dedup_by(|inner, outer| inner.starts_with(outer));
        Ok(Self { path, binary, venv, folders, in_image: false })
    }

    /// The Python of `[sandbox] image`: a path or a name inside it, by default `python3`.
    pub fn in_image(configured: Option<&Utf8Path>) -> Self {
        let path = configured.unwrap_or("python3".into()).to_owned();
        Self { binary: path.clone(), path, venv: None, folders: Vec::new(), in_image: true }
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
        match user_base().filter(|base| self.folders.iter().any(|dir| dir.starts_with(base))) {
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
    pub(crate) fn site_folders(&self) -> Vec<Utf8PathBuf> {
        if self.in_image {
            return Vec::new();
        }
        let prefix = self.venv().unwrap_or(prefix_of(&self.binary));
        // Debian keeps its own packages apart from those of pip, which go under /usr/local.
        let libraries = ["lib", "local/lib"].map(|library| entries(&prefix.join(library)));
        let versions = libraries.into_iter().flatten().chain(self.folders.clone());
        versions
            .filter(|folder| folder.file_name().is_some_and(|name| name.starts_with("python3")))
            .flat_map(|folder| ["site-packages", "dist-packages"].map(|name| folder.join(name)))
            .collect()
    }
}

/// Where `pip install --user` puts packages.
fn user_base() -> Option<Utf8PathBuf> {
    env::var("HOME").ok().map(|home| Utf8PathBuf::from(home).join(".local"))
}

//! A project: its config, and the places that the config names.

use std::fs;
use std::sync::OnceLock;

use anyhow::{Context, Result, bail};
use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use pyrity_corpora::Hash;
use pyrity_corpora::store::Store;
use pyrity_oracle::{Interpreter, find_interpreter};

use crate::config::{Config, Crate, Text, starter};
use crate::visible::VisibleFiles;

pub const CONFIG: &str = "pyrity.toml";

#[derive(Debug, Clone)]
pub struct Project {
    pub config: Config,
    pub text: Text,
    /// The config's folder, absolute.
    pub folder: Utf8PathBuf,
    visible: OnceLock<VisibleFiles>,
    interpreter: OnceLock<Interpreter>,
}

impl Project {
    /// Reads the config at an absolute path.
    pub fn load(file: &Utf8Path) -> Result<Self> {
        let name = shown(file).into_string();
        let content = fs::read_to_string(file).with_context(|| {
            format!("cannot read {name}, which must be a UTF-8 file such as `pyrity init` writes")
        })?;
        Self::parse(file.parent().unwrap_or(file), Text { name, content })
    }

    /// The project that a minimal config in `folder` would give for some Python. Writes nothing.
    pub fn in_memory(folder: &Utf8Path, python: &Utf8Path) -> Result<Self> {
        let folder = absolute(folder)?;
        let content = starter::minimal(&folder, &pyrity_planner::locate(python)?, None);
        let name = CONFIG.into();
        Self::parse(&folder, Text { name, content })
    }

    fn parse(folder: &Utf8Path, text: Text) -> Result<Self> {
        Ok(Self::new(folder, text.parse()?, text))
    }

    pub fn new(folder: &Utf8Path, config: Config, text: Text) -> Self {
        Self {
            config,
            text,
            folder: folder.to_owned(),
            visible: OnceLock::new(),
            interpreter: OnceLock::new(),
        }
    }

    /// A path of the config, made absolute.
    pub fn path(&self, path: &Utf8Path) -> Utf8PathBuf {
        resolved(&self.folder.join(path))
    }

    /// The folder on `sys.path`.
    pub fn root(&self) -> Utf8PathBuf {
        self.path(self.config.source.root.as_deref().unwrap_or(".".as_ref()))
    }

    /// The port's folder, if it is a crate that the config names by its path. It need not exist.
    pub fn crate_folder(&self) -> Option<Utf8PathBuf> {
        match &self.config.port.krate {
            Some(Crate::Folder(folder)) => Some(self.path(folder)),
            _ => None,
        }
    }

    /// The files that the code under test may see, as they were when this was first asked.
    pub fn visible(&self) -> &VisibleFiles {
        self.visible.get_or_init(|| VisibleFiles::of(self))
    }

    pub fn store(&self) -> Store {
        Store::at(self.folder.join("parity"))
    }

    pub fn config_hash(&self) -> Hash {
        Hash::of_text(self.text.content.as_bytes())
    }

    /// What to inspect. Parsed files are kept in `cache`, if one is given.
    pub fn planner_settings(&self, cache: Option<Utf8PathBuf>) -> pyrity_planner::Settings {
        let source = &self.config.source;
        let paths = |paths: &Vec<Utf8PathBuf>| paths.iter().map(|path| self.path(path)).collect();
        pyrity_planner::Settings {
            root: self.root(),
            include: source.include.clone(),
            exclude: source.exclude.clone(),
            tests: source.tests.as_ref().map(paths),
            cache,
            ignored: self.visible().ignored(),
        }
    }

    /// The Python that the config names, or else the one that is found.
    pub fn interpreter(&self) -> Result<Interpreter> {
        if let Some(found) = self.interpreter.get() {
            return Ok(found.clone());
        }
        let found = self.find_interpreter()?;
        Ok(self.interpreter.get_or_init(|| found).clone())
    }

    fn find_interpreter(&self) -> Result<Interpreter> {
        let (config, folder) = (&self.config, &self.folder);
        let python = config.source.python.as_deref();
        if config.sandbox.image.is_some() {
            return Ok(Interpreter::in_image(python));
        }
        // A bare name that is no folder here is looked up on PATH. Links are not followed, since a
        // virtual environment is known by the place of its link.
        let python = python.map(|python| match folder.join(python) {
            path if path.exists() || python.as_str().contains('/') => path,
            _ => python.to_owned(),
        });
        let root = self.root();
        let near = if root.starts_with(folder) && root.exists() { &root } else { folder };
        Ok(find_interpreter(python.as_deref(), near)?)
    }

    pub fn sandbox_settings(&self) -> pyrity_sandbox::Settings {
        let known = [self.folder.clone(), self.root()];
        pyrity_sandbox::Settings {
            hidden: known.into_iter().chain(self.crate_folder()).collect(),
            ..self.config.sandbox.clone()
        }
    }

    /// Refuses paths from the command line that name another source or port than the config does.
    pub fn agrees_with(&self, python: &Utf8Path, rust: &Utf8Path) -> Result<()> {
        let advice = "leave the paths out, change the config, or name another with --config";
        let config = &self.text.name;
        if absolute(python)? != self.root() {
            let located = pyrity_planner::locate(python)?;
            let stem = |glob: &String| format!("{}.", glob.trim_end_matches(".*"));
            let asked = |known: &String| {
                let mut stems = located.include.iter().map(stem);
                stems.any(|outer| stem(known).starts_with(&outer))
            };
            let include = &self.config.source.include;
            let same_scope = located.include.is_empty()
                || (include.is_empty() && self.config.program.is_some())
                || (!include.is_empty() && include.iter().all(asked));
            if resolved(&located.root) != self.root() || !same_scope {
                bail!("{python} is not the Python that [source] names in {config}; {advice}");
            }
        }
        if Some(absolute(rust)?) != self.crate_folder() {
            bail!("{rust} is not the port that [port] names in {config}; {advice}");
        }
        Ok(())
    }
}

/// The config in an absolute folder or above it.
pub fn find_config(folder: &Utf8Path) -> Option<Utf8PathBuf> {
    let mut files = folder.ancestors().map(|folder| folder.join(CONFIG));
    files.find(|file| file.is_file())
}

/// A path of the command line, made absolute. It need not exist.
pub fn absolute(path: &Utf8Path) -> Result<Utf8PathBuf> {
    let absolute = camino::absolute_utf8(path);
    Ok(resolved(&absolute.with_context(|| format!("cannot resolve the path {path:?}"))?))
}

/// An absolute path without links or `..`, as far as it exists.
fn resolved(path: &Utf8Path) -> Utf8PathBuf {
    match (path.canonicalize_utf8(), path.parent(), path.file_name()) {
        (Ok(path), ..) => path,
        (_, Some(parent), Some(name)) => resolved(parent).join(name),
        _ => path.to_owned(),
    }
}

/// The way from `base` to `path`, both absolute.
pub fn relative(path: &Utf8Path, base: &Utf8Path) -> Utf8PathBuf {
    let pairs = path.components().zip(base.components());
    let shared = pairs.take_while(|(known, other)| known == other).count();
    let up = base.components().skip(shared).map(|_| Utf8Component::ParentDir);
    let way: Utf8PathBuf = up.chain(path.components().skip(shared)).collect();
    if way.as_str().is_empty() { ".".into() } else { way }
}

/// An absolute path as a message shows it: relative, if it lies under the working folder.
pub fn shown(path: &Utf8Path) -> Utf8PathBuf {
    match absolute(".".as_ref()) {
        Ok(here) if path.starts_with(&here) => relative(path, &here),
        _ => path.to_owned(),
    }
}

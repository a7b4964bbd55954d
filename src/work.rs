//! `.pyrity/`: builds, caches and reports. All of it may be deleted at any time.

use std::fs::{self, File, TryLockError};
use std::io;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::{Hash, cache};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::project::shown;

#[derive(Debug, Clone)]
pub struct Work {
    folder: Utf8PathBuf,
    is_beside_the_config: bool,
}

impl Work {
    /// Makes the work folder beside a config. For a read-only checkout it is in the user's cache.
    pub fn open(project: &Utf8Path) -> Result<Self> {
        let folder = place(project);
        let prepare = || {
            fs::create_dir_all(&folder)?;
            fs::write(folder.join(".gitignore"), "*\n")
        };
        let is_beside_the_config = folder.parent() == Some(project);
        prepare().with_context(|| {
            let advice =
                "; for a read-only checkout, set XDG_CACHE_HOME to a folder that can be written";
            let advice = if is_beside_the_config { "" } else { advice };
            format!("cannot write {}{advice}", shown(&folder))
        })?;
        Ok(Self { folder, is_beside_the_config })
    }

    pub fn is_beside_the_config(&self) -> bool {
        self.is_beside_the_config
    }

    /// Where a project's reports go without `--out`. Makes nothing.
    pub fn reports_of(project: &Utf8Path) -> Utf8PathBuf {
        place(project).join("report")
    }

    pub fn path(&self, name: &str) -> Utf8PathBuf {
        self.folder.join(name)
    }

    /// A folder for copies of the project's files or what derives from them, which only its owner
    /// can enter: a file in it may be private.
    pub fn private(&self, name: &str) -> Result<Utf8PathBuf> {
        let folder = self.path(name);
        let make = || {
            fs::create_dir_all(&folder)?;
            #[cfg(unix)]
            fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
            io::Result::Ok(())
        };
        make().with_context(|| format!("cannot write {}", shown(&folder)))?;
        Ok(folder)
    }

    /// Keeps other runs out of the folder until the file is dropped. `waiting` is called if one
    /// must finish first.
    pub fn lock(&self, waiting: impl FnOnce()) -> Result<File> {
        let lock = || {
            let folder = File::open(&self.folder)?;
            match folder.try_lock() {
                Err(TryLockError::WouldBlock) => {
                    waiting();
                    folder.lock()?;
                }
                locked => locked?,
            }
            io::Result::Ok(folder)
        };
        lock().with_context(|| format!("cannot lock {} against other runs", shown(&self.folder)))
    }

    /// What [`Work::remember`] kept under this name and key.
    pub fn recall<T: DeserializeOwned>(&self, name: &str, key: Hash) -> Option<T> {
        cache::recall(&self.path("notes").join(format!("{name}.note")), key)
    }

    /// Keeps a result for as long as `key` and pyrity itself stay the same.
    pub fn remember(&self, name: &str, key: Hash, value: &impl Serialize) {
        if let Ok(notes) = self.private("notes") {
            cache::remember(&notes.join(format!("{name}.note")), key, value);
        }
    }

    /// Removes the workers' logs of the run before.
    pub fn clear_logs(&self) {
        let _ = fs::remove_dir_all(self.path("logs"));
    }
}

fn place(project: &Utf8Path) -> Utf8PathBuf {
    use io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
    let beside_config = project.join(".pyrity");
    let trial =
        tempfile::tempfile_in(if beside_config.is_dir() { &beside_config } else { project });
    let is_read_only =
        trial.is_err_and(|error| matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem));
    match user_cache().filter(|_| is_read_only) {
        Some(cache) => cache.join(Hash::of(project.as_str().as_bytes()).short()),
        None => beside_config,
    }
}

/// pyrity's folder in the user's cache.
pub fn user_cache() -> Option<Utf8PathBuf> {
    let variable = |name| Some(Utf8PathBuf::from(std::env::var(name).ok()?));
    let set = variable("XDG_CACHE_HOME").filter(|cache| cache.is_absolute());
    Some(set.or_else(|| Some(variable("HOME")?.join(".cache")))?.join("pyrity"))
}

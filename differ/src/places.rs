//! Paths of the port's files as reports show them, the same on every machine.

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::Location;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Places {
    pub base: Utf8PathBuf,
    /// The folders of packages from a registry or from git.
    pub fetched: Vec<Utf8PathBuf>,
    /// The folders of packages on this machine.
    pub local: Vec<Utf8PathBuf>,
}

impl Places {
    /// `None` for a file of no package, such as one of the standard library.
    pub fn locate(&self, file: &Utf8Path, line: u32) -> Option<Location> {
        let holds = |folder: &&Utf8PathBuf| file.starts_with(folder);
        let path = match self.fetched.iter().find(holds) {
            Some(package) => relative(package.parent()?, file),
            None => self.local.iter().find(holds).map(|_| relative(&self.base, file))?,
        };
        Some(Location { path: path.into(), line })
    }

    /// A message of cargo's, with its paths as [`Places::locate`] gives them.
    pub fn shorten(&self, message: &str) -> String {
        let shelves = self.fetched.iter().filter_map(|package| package.parent());
        let folders =
            shelves.chain([self.base.as_path()]).filter(|folder| folder.parent().is_some());
        folders.fold(message.into(), |message: String, folder| {
            message.replace(&format!("{folder}/"), "")
        })
    }
}

pub fn relative(from: &Utf8Path, to: &Utf8Path) -> Utf8PathBuf {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    from.iter().skip(shared).map(|_| "..").chain(to.iter().skip(shared)).collect()
}

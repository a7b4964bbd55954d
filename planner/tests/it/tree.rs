//! A source tree in a temporary folder.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::Domain;
use pyrity_planner::{Inspection, Manifest, Settings, inspect, manifest};

pub struct Tree {
    pub root: Utf8PathBuf,
    _folder: tempfile::TempDir,
}

impl Tree {
    /// `files` is a line `## path` before the content of each file.
    pub fn of(files: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = Utf8Path::from_path(folder.path())
            .unwrap()
            .canonicalize_utf8()
            .unwrap()
            .join("my project");
        let tree = Self { root, _folder: folder };
        std::fs::create_dir(&tree.root).unwrap();
        for file in format!("\n{files}").split("\n## ").skip(1) {
            let (path, content) = file.split_once('\n').unwrap_or((file, ""));
            tree.write(path, format!("{content}\n"));
        }
        tree
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn settings(&self) -> Settings {
        Settings { root: self.root.clone(), ..Settings::default() }
    }

    pub fn inspect(&self) -> Inspection {
        inspect(&self.settings()).unwrap()
    }

    pub fn manifest(&self) -> Manifest {
        manifest(&self.inspect(), &BTreeMap::new(), &Domain::default()).unwrap()
    }
}

/// The names of the functions in scope, with a space between them.
pub fn in_scope(inspection: &Inspection) -> String {
    let functions = inspection.api.functions.values().filter(|function| function.in_scope);
    functions.map(|function| function.name.as_str()).collect::<Vec<_>>().join(" ")
}

//! Plans of small repositories.

mod baseline;
mod cloning;
mod goals;
mod phases;

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_planner::migration::{self, Decisions, Plan, Repository, Request};
use pyrity_planner::{Overview, Settings, inspect, locate};
use tempfile::TempDir;

/// A service with its infrastructure, as files that each start with `== path`.
const SHOP: &str = include_str!("shop.txt");

struct Folder {
    path: Utf8PathBuf,
    _folder: TempDir,
}

impl Folder {
    fn new(files: &str) -> Self {
        let temporary = TempDir::new().unwrap();
        let folder = Self {
            path: Utf8Path::from_path(temporary.path()).unwrap().canonicalize_utf8().unwrap(),
            _folder: temporary,
        };
        for file in format!("\n{files}").split("\n== ").skip(1) {
            let (path, text) = file.split_once('\n').unwrap_or((file, ""));
            folder.write(path, &format!("{}\n", text.trim_end()));
        }
        folder
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.path.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// An empty goal is none.
    fn plan(&self, goal: &str) -> Plan {
        let located = locate(&self.path).ok();
        let root = located.as_ref().map_or(&self.path, |located| &located.root);
        let settings = Settings { root: root.clone(), ..Settings::default() };
        let inspection = inspect(&settings).unwrap_or_default();
        let request = Request {
            programs: Default::default(),
            settings: &migration::Settings { goal: Some(goal.into()), ..Default::default() },
            root,
            python: &Overview::new(inspection, &Default::default(), &Default::default()).unwrap(),
            port: None,
            renames: Default::default(),
            threshold: 1.0,
            retired: &[],
            decisions: &Decisions::read(&self.path).unwrap(),
        };
        migration::plan(Repository::read(&self.path, ""), &request)
    }
}

fn joined<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(" ")
}

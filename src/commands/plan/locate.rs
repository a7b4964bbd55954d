//! Finds the project that a path means, with or without a config.

use anyhow::{Result, bail};
use camino::{Utf8Path, Utf8PathBuf};

use crate::cli::Context;
use crate::config::{Config, Text};
use crate::project::{CONFIG, Project, find_config, shown};

/// The project of the config that speaks for `path`: one that lies in it, or has it as its source.
pub(super) fn configured(context: &Context, path: Option<&Utf8Path>) -> Result<Option<Project>> {
    let Some(path) = path else {
        return context.config_file()?.map(|file| Project::load(&file)).transpose();
    };
    let named = context.globals.config.is_some();
    let near = find_config(path).filter(|_| !named);
    for file in near.into_iter().chain(context.config_file()?) {
        let project = match Project::load(&file) {
            Err(_) if !named && !path.starts_with(file.parent().unwrap_or(&file)) => continue,
            project => project?,
        };
        let root = project.root();
        let is_all_of_root = || {
            path.starts_with(&root)
                && pyrity_planner::locate(path)
                    .is_ok_and(|found| found.root == root && found.include.is_empty())
        };
        if path == project.folder || path == root || is_all_of_root() {
            return Ok(Some(project));
        }
        if named {
            bail!(
                "{} is not the Python that [source] names in {}; leave out the path or --config",
                shown(path),
                project.text.name
            );
        }
    }
    Ok(None)
}

/// The project's folder for a path, and the part of it that the path names. A package or a file
/// belongs to the folder that has it on `sys.path`, or to the one above `src`.
pub(super) fn surroundings(path: &Utf8Path) -> (Utf8PathBuf, String) {
    let mut folders = path.ancestors();
    let root = folders.find(|folder| {
        folder.is_dir() && (!folder.join("__init__.py").is_file() || folder.join(".git").exists())
    });
    let root = root.unwrap_or(path);
    let home = root.parent().filter(|_| root.ends_with("src")).unwrap_or(root);
    let within = path.strip_prefix(home).map_or("", Utf8Path::as_str);
    (home.to_owned(), within.replace('\\', "/"))
}

pub(super) fn empty(folder: &Utf8Path) -> Project {
    Project::new(folder, Config::default(), Text { name: CONFIG.into(), content: String::new() })
}

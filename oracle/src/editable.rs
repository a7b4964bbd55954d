//! The source folders that editable installs point to, read from `site-packages` as text.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};

use crate::Interpreter;
use crate::interpreter::entries;

/// Sorted, and none inside another.
pub(crate) fn folders(interpreter: &Interpreter) -> Vec<Utf8PathBuf> {
    let files = interpreter.site_folders().into_iter().flat_map(|site| entries(&site));
    let mut folders: Vec<_> = files.flat_map(|file| named_in(&file)).collect();
    folders.retain(|folder| folder.is_dir() && !folder.starts_with("/usr"));
    folders.sort();
    folders.dedup_by(|inner, outer| inner.starts_with(outer));
    folders
}

fn named_in(file: &Utf8Path) -> Vec<Utf8PathBuf> {
    let name = file.file_name().unwrap_or_default();
    let is_finder = name.starts_with("__editable__") && name.ends_with("_finder.py");
    if !is_finder && file.extension() != Some("pth") {
        return Vec::new();
    }
    let text = fs::read_to_string(file).unwrap_or_default();
    let paths: Vec<&str> = if is_finder {
        let mappings = text.lines().filter(|line| line.starts_with("MAPPING"));
        mappings.flat_map(|line| line.split(['\'', '"'])).collect()
    } else {
        text.lines().map(str::trim_end).collect()
    };
    // A finder names a one-file module without its suffix, so its folder is what is needed.
    let folder = |path: &Utf8Path| match path.parent() {
        Some(parent) if path.with_extension("py").is_file() => parent.to_owned(),
        _ => path.to_owned(),
    };
    paths.into_iter().map(Utf8Path::new).filter(|path| path.is_absolute()).map(folder).collect()
}

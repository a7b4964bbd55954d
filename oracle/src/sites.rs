//! The folders in which an interpreter's packages lie, found without running it.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};

use crate::interpreter::entries;

const NAMES: [&str; 2] = ["site-packages", "dist-packages"];

pub(crate) fn is_site(folder: &Utf8Path) -> bool {
    folder.file_name().is_some_and(|name| NAMES.contains(&name))
}

pub(crate) fn under_prefix(prefix: &Utf8Path) -> Vec<Utf8PathBuf> {
    // Debian keeps its own packages apart from those of pip, which go under /usr/local.
    let libraries = ["lib", "local/lib"].map(|library| entries(&prefix.join(library)));
    (libraries.into_iter().flatten())
        .filter(|folder| folder.file_name().is_some_and(|name| name.starts_with("python3")))
        .flat_map(|folder| NAMES.map(|name| folder.join(name)))
        .collect()
}

/// These folders, and those of other environments that their `.pth` files add, as `uv run --with` does.
pub(crate) fn with_layers(mut sites: Vec<Utf8PathBuf>) -> Vec<Utf8PathBuf> {
    sites.retain(|site| site.is_dir());
    let mut next = 0;
    while let Some(site) = sites.get(next) {
        let files = entries(site).into_iter().filter(|file| file.extension() == Some("pth"));
        for text in files.filter_map(|file| fs::read_to_string(file).ok()) {
            for layer in paths_in(&text) {
                if is_site(layer) && layer.is_dir() && !sites.iter().any(|site| site == layer) {
                    sites.push(layer.into());
                }
            }
        }
        next += 1;
    }
    sites
}

/// The absolute paths in a `.pth` file or a module: those that are a line, and those in quotes.
pub(crate) fn paths_in(text: &str) -> impl Iterator<Item = &Utf8Path> {
    let parts = text.lines().flat_map(|line| {
        let is_code = !line.starts_with('/');
        line.trim_end().split(move |char| is_code && matches!(char, '\'' | '"'))
    });
    parts.map(Utf8Path::new).filter(|path| path.is_absolute() && path.parent().is_some())
}

/// Where the files of its distributions are, if an installer linked them in from its cache.
pub(crate) fn stores(site: &Utf8Path) -> Vec<Utf8PathBuf> {
    let store = |distribution: &Utf8PathBuf| {
        let metadata = distribution.join("METADATA");
        let target = metadata
            .read_link_utf8()
            .ok()
            .or_else(|| Some(distribution.read_link_utf8().ok()?.join("METADATA")))?;
        // Only an unpacked wheel is shown, wherever else a link may lead.
        let is_wheel = target.is_absolute() && target.ends_with(metadata.strip_prefix(site).ok()?);
        target
            .ancestors()
            .nth(2)
            .filter(|store| is_wheel && store.parent().is_some())
            .map(Into::into)
    };
    entries(site)
        .iter()
        .filter(|it| it.extension() == Some("dist-info"))
        .filter_map(store)
        .collect()
}

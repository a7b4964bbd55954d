//! The source folders that editable installs point to, read from `site-packages` as text.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};

use crate::Interpreter;
use crate::interpreter::entries;
use crate::sites::{is_site, paths_in};

/// An entry of `site-packages` that leads to sources: a `.pth` file, a finder's module, or a link.
pub(crate) struct Install {
    pub file: Utf8PathBuf,
    /// Empty for a link to a package.
    text: String,
    pub folders: Vec<Utf8PathBuf>,
}

pub(crate) fn installs(interpreter: &Interpreter) -> Vec<Install> {
    let files = interpreter.site_folders().iter().flat_map(|site| entries(site));
    let installs = files.filter_map(Install::read);
    installs.filter(|install| !install.folders.is_empty()).collect()
}

/// Sorted, and none inside another.
pub(crate) fn outermost(folders: impl IntoIterator<Item = Utf8PathBuf>) -> Vec<Utf8PathBuf> {
    let mut folders = Vec::from_iter(folders);
    folders.sort();
    folders.dedup_by(|inner, outer| inner.starts_with(outer));
    folders
}

impl Install {
    fn read(file: Utf8PathBuf) -> Option<Self> {
        // Such as `__editable___NAME_finder.py`, `_editable_impl_NAME.py` and `_NAME_editable.py`.
        let name = file.file_name()?;
        let is_finder = name.starts_with('_') && name.contains("editable") && name.ends_with(".py");
        let target = file.read_link_utf8().ok().filter(|target| target.is_absolute());
        if !is_finder && file.extension() != Some("pth") {
            let package = target.filter(|it| it.join("__init__.py").is_file())?;
            let folders = Vec::from_iter(source_folder(&package));
            return Some(Self { file, text: String::new(), folders });
        }
        let text = fs::read_to_string(&file).ok()?;
        let is_named = |line: &&str| {
            is_finder
                || line.starts_with('/')
                || ["sys.path", "addsitedir"].iter().any(|it| line.contains(it))
        };
        let paths = text.lines().filter(is_named).flat_map(paths_in);
        let folders = paths.filter_map(source_folder).collect();
        Some(Self { file: target.unwrap_or(file), text, folders })
    }

    /// Its text with the paths that `moved` gives for its folders, if it gives any, and the other folders.
    pub fn relocated(
        &self,
        moved: impl Fn(&Utf8Path) -> Option<Utf8PathBuf>,
    ) -> (Option<String>, Vec<Utf8PathBuf>) {
        let (mut text, mut copied) = (String::new(), 0);
        let mut left = self.folders.clone();
        for path in paths_in(&self.text) {
            let Some(folder) = source_folder(path) else { continue };
            let (Some(new), Some(rest)) =
                (moved(&folder), path.as_str().strip_prefix(folder.as_str()))
            else {
                continue;
            };
            let start = path.as_str().as_ptr().addr() - self.text.as_ptr().addr();
            text.extend([&self.text[copied..start], new.as_str(), rest]);
            copied = start + path.as_str().len();
            left.retain(|other| *other != folder);
        }
        ((copied > 0).then(|| text + &self.text[copied..]), left)
    }
}

/// The folder that must be there for a path to lead to sources.
fn source_folder(path: &Utf8Path) -> Option<Utf8PathBuf> {
    // A finder names a one-file module with or without its suffix.
    let folder = if path.with_extension("py").is_file() { path.parent()? } else { path };
    // What lies in the system is shown as it is, but for the places where images keep applications.
    let is_system = ["/usr/lib", "/usr/lib64", "/usr/local/lib", "/usr/bin", "/usr/local/bin"]
        .iter()
        .any(|system| folder.starts_with(system) || Utf8Path::new(system).starts_with(folder));
    let is_kernel = ["/dev", "/proc", "/sys"].iter().any(|top| folder.starts_with(top));
    let is_source = !(is_system || is_kernel || folder == "/tmp" || is_site(folder));
    (is_source && folder.is_dir()).then(|| folder.components().collect())
}

//! The copy of a port that is built in its place, where the harness could not call it as it is.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_sandbox::{Mount, copy_through};
use toml::{Table, Value};

use super::project::{at, manifest};
use super::{Package, Project, copy_sources, mirrored};
use crate::{Error, Settings, files};

/// The new text of some of the port's files, by their own paths.
pub type Edits = BTreeMap<Utf8PathBuf, String>;

pub struct PortCopy {
    root: Utf8PathBuf,
}

impl PortCopy {
    pub fn under(work: &Utf8Path) -> Self {
        Self { root: work.join("opened") }
    }

    pub fn root(&self) -> &Utf8Path {
        &self.root
    }

    /// `port` is needed only for a crate that was fetched.
    pub fn write(
        &self,
        settings: &Settings,
        project: &Project,
        port: Option<&Package>,
        edits: &Edits,
    ) -> Result<(), Error> {
        copy_sources(settings, project, &self.root)?;
        if let Some(Package { folder, .. }) = port.filter(|port| port.source.is_some()) {
            copy_through(&Default::default(), folder, &mirrored(&self.root, folder))?;
        }
        let manifest = project.local.as_ref().zip(linkable_manifest(project));
        let manifest =
            manifest.map(|(local, it)| (local.folder.join("Cargo.toml"), it.to_string()));
        for (file, text) in edits.clone().into_iter().chain(manifest) {
            // A path with `..` could lead out of the copy, and a link back to the user's file.
            let real = file.canonicalize_utf8().map_err(Error::file("read", &file))?;
            if let Some(copy) = self.of(&real) {
                files::write(&copy, text)?;
            }
        }
        Ok(())
    }

    /// The copy of a file or folder, if it has one.
    pub fn of(&self, path: &Utf8Path) -> Option<Utf8PathBuf> {
        Some(mirrored(&self.root, path)).filter(|copy| copy.exists())
    }

    /// What a path is the copy of. Any other path stays as it is.
    pub fn original(&self, path: &Utf8Path) -> Utf8PathBuf {
        path.strip_prefix(&self.root).map_or(path.into(), |inside| Utf8Path::new("/").join(inside))
    }

    /// A message of cargo's, with the port's own paths.
    pub fn hide_in(&self, message: &str) -> String {
        message.replace(self.root.as_str(), "")
    }

    /// Adds the copy to the mounts of the port's folders, in one of which it may lie.
    pub fn show_beside(&self, sources: &[Mount]) -> Result<Vec<Mount>, Error> {
        for tree in sources {
            if let Ok(inside) = self.root.strip_prefix(&tree.guest) {
                files::make_folder(&tree.host.join(inside))?;
            }
        }
        Ok([sources, &[Mount::read_only(&self.root, &self.root)]].concat())
    }
}

fn crate_types(manifest: &Table) -> Option<&Vec<Value>> {
    at(manifest, &["lib", "crate-type"]).or(at(manifest, &["lib", "crate_type"]))?.as_array()
}

/// Whether Rust code can link the library of a manifest, if it has one.
pub(super) fn is_linkable(manifest: &Table) -> bool {
    let is_for_rust = |kind: &Value| matches!(kind.as_str(), Some("lib" | "rlib" | "dylib"));
    crate_types(manifest).is_none_or(|kinds| kinds.iter().any(is_for_rust))
}

/// The port's manifest with a plain Rust library, made of its binary if need be. `None` where its
/// own will do, and where none would.
pub fn linkable_manifest(project: &Project) -> Option<Table> {
    let folder = &project.local.as_ref()?.folder;
    let mut manifest = manifest(folder);
    if manifest.contains_key("lib") || folder.join("src/lib.rs").is_file() {
        // An extension's own cdylib would be linked for nothing.
        if is_linkable(&manifest) && project.pyo3.is_none() {
            return None;
        }
        if let Some(library) = manifest.get_mut("lib").and_then(Value::as_table_mut) {
            library.retain(|key, _| !matches!(key, "crate-type" | "crate_type"));
        }
    } else {
        let main = main_file(&manifest, folder, &project.package)?;
        manifest.insert("lib".into(), Table::from_iter([("path".into(), main.into())]).into());
        manifest.remove("bin");
        let package = manifest.get_mut("package")?.as_table_mut()?;
        package.remove("default-run");
        package.insert("autobins".into(), false.into());
    }
    Some(manifest)
}

/// The root file of the binary that bears the package's name, or else of the only one.
fn main_file(manifest: &Table, folder: &Utf8Path, package: &str) -> Option<String> {
    let binaries = crate::Targets::in_folder(folder).binaries;
    let name = crate::binary_for(package, &binaries)?;
    let mut declared = manifest.get("bin").and_then(Value::as_array).into_iter().flatten();
    let declared = declared.find(|binary| binary.get("name") == Some(&name.as_str().into()));
    let declared = declared.and_then(|binary| binary.get("path")?.as_str()).map(String::from);
    let usual = [format!("src/bin/{name}.rs"), format!("src/bin/{name}/main.rs")];
    let files = declared.into_iter().chain(usual).chain(["src/main.rs".into()]);
    files.into_iter().find(|file| folder.join(file).is_file())
}

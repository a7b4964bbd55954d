//! Tells from its files whether a crate is a Python extension module.

use std::collections::BTreeSet;
use std::fs;

use camino::Utf8Path;
use toml::{Table, Value};

use super::copy::is_linkable;
use super::project::{at, manifest};
use crate::fingerprint::walk;

#[derive(Debug, Clone)]
pub struct Pyo3 {
    /// The dotted name under which Python imports it.
    pub module: String,
    /// The crate's own features that maturin builds it with.
    pub features: Vec<String>,
}

impl Pyo3 {
    /// `dependency` may ask for features. A library whose bindings are optional and off is none.
    pub fn find(folder: &Utf8Path, dependency: &Table) -> Option<Self> {
        let manifest = manifest(folder);
        let is_optional = at(&manifest, &["dependencies", "pyo3"])?.get("optional");
        let maturin = maturin_settings(folder);
        let mut features = strings(maturin.get("features"));
        features.retain(|feature| !feature.contains('/'));

        let mut asked = strings(dependency.get("features"));
        if dependency.get("default-features") != Some(&false.into()) {
            asked.push("default".into());
        }
        if !is_linkable(&manifest) {
            asked.extend(strings(maturin.get("features")));
        }
        let is_on = is_optional != Some(&true.into()) || turns_pyo3_on(&manifest, asked);
        let has_module = || {
            let mut files = walk(folder).filter(|file| file.extension() == Some("rs"));
            files.any(|file| fs::read_to_string(file).is_ok_and(|it| it.contains("pymodule")))
        };
        let names = [
            maturin.get("module-name"),
            at(&manifest, &["lib", "name"]),
            at(&manifest, &["package", "name"]),
        ];
        let module = names.into_iter().flatten().next()?.as_str()?.replace('-', "_");
        (is_on && has_module()).then_some(Self { module, features })
    }
}

/// The `[tool.maturin]` of the project that builds the crate.
fn maturin_settings(folder: &Utf8Path) -> Table {
    let of_project = |above: &Utf8Path| {
        let project: Table = fs::read_to_string(above.join("pyproject.toml")).ok()?.parse().ok()?;
        let settings = at(&project, &["tool", "maturin"])?.as_table()?;
        let built = match settings.get("manifest-path").and_then(Value::as_str) {
            Some(path) => above.join(path).canonicalize_utf8().ok()?.parent()?.to_owned(),
            // maturin looks in `rust` where the project's own folder has no manifest.
            None if !above.join("Cargo.toml").exists() => above.join("rust"),
            None => above.to_owned(),
        };
        (built == folder).then(|| settings.clone())
    };
    folder.ancestors().find_map(of_project).unwrap_or_default()
}

fn strings(list: Option<&Value>) -> Vec<String> {
    let items = list.and_then(Value::as_array).into_iter().flatten();
    items.filter_map(Value::as_str).map(String::from).collect()
}

fn turns_pyo3_on(manifest: &Table, mut pending: Vec<String>) -> bool {
    let mut features = BTreeSet::new();
    while let Some(feature) = pending.pop() {
        if features.insert(feature.clone()) {
            pending.extend(strings(at(manifest, &["features", &feature])));
        }
    }
    features.iter().any(|it| it.trim_start_matches("dep:").split('/').next() == Some("pyo3"))
}

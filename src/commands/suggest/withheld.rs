//! Suggests `[source] data` for the files that the Python needed and was not shown.
//!
//! Such a file may hold secrets, which would then reach the corpus. So only one in which a build
//! tool keeps the project's version is a setting; any other is left to a person.

use std::collections::BTreeSet;
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::Reason;
use pyrity_corpora::store::Index;
use pyrity_verdict::{Hint, Report, Setting, Suggestions};
use serde_json::json;

use crate::project::{Project, relative};

/// The keys under `[tool]` with which setuptools-scm, hatch-vcs and PDM name the file that they write.
const VERSION_KEYS: [&str; 3] = ["version_file", "version-file", "write_to"];

pub fn suggest(project: &Project, index: &Index, report: &Report, suggestions: &mut Suggestions) {
    let stopped = report.not_run.iter().filter(|it| !it.waived && it.reason == Reason::Environment);
    let captures = stopped.filter_map(|entry| Some(&index.modules.get(&entry.module)?.capture));
    let stored = captures.flat_map(|capture| &capture.files.withheld);
    let files: BTreeSet<_> = stored.map(|path| project.path(&project.root().join(path))).collect();
    let (versions, others): (Vec<_>, Vec<_>) =
        files.into_iter().filter(|file| file.exists()).partition(|file| holds_the_version(file));

    let named = |file: &Utf8PathBuf| relative(file, &project.folder);
    let mut data = project.config.source.data.clone();
    data.extend(versions.iter().map(named));
    let setting = |data: &[Utf8PathBuf]| Setting {
        key: vec!["source".into(), "data".into()],
        value: json!(data),
        why: "the Python needs its generated version, which git ignores".into(),
    };
    suggestions.settings.extend((!versions.is_empty()).then(|| setting(&data)));
    suggestions.hints.extend(others.iter().map(named).map(|file| Hint {
        text: "the Python is not shown this; name it only if parity/ may hold what is in it".into(),
        options: vec![setting(&[&data[..], std::slice::from_ref(&file)].concat())],
        name: file.into(),
    }));
}

fn holds_the_version(file: &Utf8Path) -> bool {
    let stem = file.file_stem().unwrap_or_default().trim_matches('_');
    let is_named_in = |folder: &Utf8Path| {
        let text = fs::read_to_string(folder.join("pyproject.toml")).unwrap_or_default();
        let tools = text.parse::<toml::Table>().ok().and_then(|mut all| all.remove("tool"));
        tools.is_some_and(|tools| names(&tools, file))
    };
    file.is_file() && (stem.eq_ignore_ascii_case("version") || file.ancestors().any(is_named_in))
}

fn names(settings: &toml::Value, file: &Utf8Path) -> bool {
    settings.as_table().into_iter().flatten().any(|(key, value)| match value.as_str() {
        Some(path) => VERSION_KEYS.contains(&key.as_str()) && file.ends_with(path),
        None => names(value, file),
    })
}

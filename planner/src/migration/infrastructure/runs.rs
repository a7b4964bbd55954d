//! Which resources run the repository's Python: by a command that names it, or through an image.

use std::collections::BTreeMap;

use super::{Resource, ResourceKind};
use crate::migration::baseline::{Baseline, Fact};
use crate::migration::tree::split;

/// Words after which a module or a script is named to be run.
#[rustfmt::skip]
const LAUNCHERS: &[&str] = &[
    "-m", "-a", "--app", "cmd", "entrypoint", "command", "args", "handler", "entry_point", "run", "exec", "gunicorn", "uvicorn",
];
const IMAGE_KEYS: &[&str] = &["image", "image_uri", "repository", "build", "context"];

/// `modules` gives each module's path. `names` are those that the repository's image may go by.
pub(in crate::migration) fn link(
    baseline: &mut Baseline,
    modules: &BTreeMap<&str, &str>,
    names: &[&str],
) {
    if modules.is_empty() {
        return;
    }
    let resources = &mut baseline.infrastructure;
    for resource in resources.iter_mut() {
        by_command(resource, modules, &baseline.entry_points);
    }
    inherit(resources, |user, image| uses_image(user, image, names), "the image of");
    inherit(resources, |chart, object| chart.has_template(&object.path), "its template");
    inherit(
        resources,
        |object, chart| chart.has_template(&object.path) && object.has_image(),
        "the values of",
    );
    let installs = |release: &Resource, chart: &Resource| {
        chart.kind == ResourceKind::Helm
            && release.kind == ResourceKind::Terraform
            && release.depends_on(chart)
    };
    inherit(resources, installs, "installs");
}

fn by_command(resource: &mut Resource, modules: &BTreeMap<&str, &str>, scripts: &[Fact]) {
    let words: Vec<&str> = resource.words().collect();
    let started = words.windows(2).filter_map(|pair| {
        let launched = LAUNCHERS.contains(&pair[0].to_lowercase().as_str());
        let is_copied = matches!(pair[0], "COPY" | "ADD");
        let module = started_module(pair[1], launched, modules, scripts).filter(|_| !is_copied)?;
        Some((module.to_owned(), pair[1].to_owned()))
    });
    let started: BTreeMap<String, String> = started.collect();
    let is_python_base =
        |pair: &[&str]| pair[0] == "FROM" && split(pair[1]).1.starts_with("python");
    let copies_into_python = words.windows(2).any(is_python_base) && words.contains(&"COPY");
    resource.runs = match started.values().next() {
        Some(word) => Some(format!("starts {word}")),
        None if copies_into_python => Some("copies files into a Python image".to_owned()),
        None => None,
    };
    resource.modules = started.into_keys().collect();
}

/// Knows `path/file.py`, `module:app`, and after a launcher `module`, `module.function` and scripts.
fn started_module<'a>(
    word: &str,
    launched: bool,
    modules: &BTreeMap<&'a str, &str>,
    scripts: &[Fact],
) -> Option<&'a str> {
    let known = |name: &str| modules.get_key_value(name).map(|(name, _)| *name);
    if word.ends_with(".py") {
        let ends_with =
            |long: &str, short: &str| long == short || long.ends_with(&format!("/{short}"));
        let word = word.trim_start_matches("./");
        let mut files = modules.iter();
        let found = files.find(|(_, path)| ends_with(path, word) || ends_with(word, path));
        return found.map(|(name, _)| *name);
    }
    if let Some((module, attribute)) = word.split_once(':') {
        let is_attribute =
            attribute.starts_with(char::is_alphabetic) && (launched || module.contains('.'));
        return known(module).filter(|_| is_attribute);
    }
    if !launched {
        return None;
    }
    let script = scripts.iter().find(|script| script.name == split(word).1);
    (script.and_then(|script| known(script.module())))
        .or_else(|| known(&format!("{word}.__main__")))
        .or_else(|| known(word))
        .or_else(|| known(word.replace('/', ".").rsplit_once('.')?.0))
}

fn uses_image(user: &Resource, image: &Resource, project_names: &[&str]) -> bool {
    if image.kind != ResourceKind::Dockerfile || user.kind == ResourceKind::Dockerfile {
        return false;
    }
    let (folder, file) = split(&image.path);
    let mut names: Vec<&str> = file.split('.').chain([split(folder).1]).collect();
    if matches!(folder, "" | "docker" | "deploy" | "build") && !file.contains('.') {
        names.extend(project_names.iter().chain(&["."]));
    }
    let words: Vec<&str> = user.words().collect();
    words.windows(2).any(|pair| {
        let name = split(pair[1]).1.split(':').next().unwrap_or_default().replace('_', "-");
        IMAGE_KEYS.contains(&pair[0])
            && !name.is_empty()
            && names.iter().any(|known| known.replace('_', "-") == name)
    })
}

/// A resource that names no command of its own runs what the one that it builds on runs.
fn inherit(
    resources: &mut [Resource],
    builds_on: impl Fn(&Resource, &Resource) -> bool,
    how: &str,
) {
    let running: Vec<Resource> =
        resources.iter().filter(|base| base.runs.is_some()).cloned().collect();
    for resource in resources.iter_mut().filter(|resource| resource.runs.is_none()) {
        for base in &running {
            if builds_on(resource, base) {
                resource.runs.get_or_insert_with(|| format!("{how} {}", base.address));
                resource.modules.extend(base.modules.iter().cloned());
            }
        }
        resource.modules.sort();
        resource.modules.dedup();
    }
}

//! Builds the binaries of a crate, instrumented, and doing no more than a change requires.

use std::collections::BTreeSet;
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::{Hash, Value, cache};
use pyrity_sandbox::{Mount, Sandbox};
use pyrity_world::Watch;
use serde::{Deserialize, Serialize};

use crate::cargo::{Cargo, Confined, Executable, Goal, Project, Workspace, copy_sources, manifest};
use crate::fingerprint::walk;
use crate::kept::{self, Kept};
use crate::places::Places;
use crate::source::Literals;
use crate::{Error, Event, Progress, Settings, files};

const MOST_CONSTANTS: usize = 500;

pub struct Binaries {
    /// Each with the path of its kept copy; or what cargo said, if the crate does not compile.
    pub built: Result<Vec<Executable>, String>,
    pub toolchain: String,
    pub places: Places,
    /// They show the copies of the port's folders where the host has them.
    pub sources: Vec<Mount>,
    /// The constants in the crate's source, which a hunt tries as words.
    pub constants: Vec<Value>,
}

#[derive(Serialize, Deserialize)]
struct Note {
    key: Hash,
    built: Vec<(Executable, Kept)>,
}

pub fn binaries(
    settings: &Settings,
    sandbox: &dyn Sandbox,
    progress: Progress,
) -> Result<Binaries, Error> {
    let mut project = Project::find(settings)?;
    ask_for_required_features(&mut project);
    let cargo = Cargo::new(settings, &project)?;
    let _lock = files::lock(&settings.work)?;
    let work = settings.work.canonicalize_utf8().map_err(Error::file("read", &settings.work))?;
    // Taken before the copy, so that an edit meanwhile makes the build stale.
    let content = kept::content(settings, &project)?;
    let configs = Vec::from_iter(cargo.configs().iter().map(|file| kept::hash_of(file)));
    let withheld = Vec::from_iter(settings.filter.withheld.keys());
    let key = Hash::of_json(&(&cargo.toolchain, configs, withheld, settings.sandboxed_build));
    let sources = copy_sources(settings, &project, &work.join("sources"))?;
    let name = if settings.release { "programs-timing" } else { "programs-parity" };
    let (note, shelf) = (work.join(format!("{name}.json")), work.join(name));

    let is_current = |note: &Note| note.built.iter().all(|(_, kept)| kept.is_current());
    let earlier = cache::recall(&note, content).filter(is_current);
    let is_edited = earlier.is_none();
    let is_usable =
        |note: &Note| note.key == key && note.built.iter().all(|(_, it)| it.is_intact(&shelf));
    let built = match earlier.filter(is_usable) {
        Some(note) => Ok(note.built),
        None => {
            let workspace = Workspace::bare(work.join("programs"), &project)?;
            let confined = settings
                .sandboxed_build
                .then(|| Confined::new(sandbox, &cargo, &sources, &workspace.folder));
            match compile(&cargo, &workspace, confined.transpose()?.as_ref(), is_edited, progress)?
            {
                Ok(executables) => {
                    kept::sweep(&shelf);
                    let keep = |built: Executable| {
                        Kept::new(&built.path, &shelf, &work).map(|kept| (built, kept))
                    };
                    let built: Vec<_> =
                        executables.into_iter().map(keep).collect::<Result<_, _>>()?;
                    cache::remember(&note, content, &Note { key, built: built.clone() });
                    Ok(built)
                }
                Err(complaint) => Err(complaint),
            }
        }
    };

    let packages = built.iter().flatten().filter_map(|(built, _)| package_of(&built.source));
    let (local, fetched) = match &project.local {
        Some(local) => (Vec::from_iter(local.folders.clone()), Vec::new()),
        None => (Vec::new(), Vec::from_iter(packages.take(1))),
    };
    let places =
        Places { base: settings.base.canonicalize_utf8().unwrap_or_default(), local, fetched };
    let on_shelf =
        |(built, kept): (Executable, Kept)| Executable { path: kept.path(&shelf), ..built };
    Ok(Binaries {
        built: built
            .map(|built| built.into_iter().map(on_shelf).collect())
            .map_err(|it| places.shorten(&it)),
        constants: constants(&places),
        toolchain: cargo.toolchain,
        places,
        sources,
    })
}

fn compile(
    cargo: &Cargo,
    Workspace { folder, project, .. }: &Workspace,
    confined: Option<&Confined>,
    is_edited: bool,
    progress: Progress,
) -> Result<Result<Vec<Executable>, String>, Error> {
    progress(Event::Resolving);
    if let Err(complaint) = cargo.ask(&["fetch", "--target", &cargo.host], folder)? {
        return Ok(Err(complaint));
    }
    let shim = Watch::install(folder).map_err(Error::file("write", folder))?.shim();
    let name = |folder: &Utf8PathBuf| {
        Some(manifest(folder).get("package")?.get("name")?.as_str()?.to_owned())
    };
    let beside: Vec<String> =
        project.local.iter().flat_map(|local| &local.folders).filter_map(name).collect();
    let own = beside.iter().chain([&project.package]).map(String::as_str).collect();
    let goal = Goal { binaries: Some((&project.package, &shim)), ..Goal::new(folder, own) };
    if is_edited {
        cargo.forget_builds(&goal, confined);
    }
    progress(Event::Building { round: 1 });
    let ran = cargo.build(&goal, confined, progress)?;
    let has_failed =
        !ran.faults.is_empty() || ran.stderr.lines().any(|line| line.starts_with("error"));
    Ok(if has_failed { Err(ran.complaint()) } else { Ok(ran.executables) })
}

/// Cargo passes over a binary whose `required-features` are not on.
fn ask_for_required_features(project: &mut Project) {
    let Some(manifest) = project.local.as_ref().map(|local| manifest(&local.folder)) else {
        return;
    };
    let binaries = manifest.get("bin").and_then(toml::Value::as_array).into_iter().flatten();
    let required =
        binaries.filter_map(|binary| binary.get("required-features")?.as_array()).flatten();
    let own: Vec<_> =
        required.filter(|it| it.as_str().is_some_and(|it| !it.contains('/'))).cloned().collect();
    project.dependency.entry("features").or_insert(own.into());
}

fn package_of(source: &Utf8Path) -> Option<Utf8PathBuf> {
    source.ancestors().find(|folder| folder.join("Cargo.toml").is_file()).map(Into::into)
}

/// What may be the name of a variable comes first, since only those that the source names are varied.
fn constants(places: &Places) -> Vec<Value> {
    let files =
        places.local.iter().chain(&places.fetched).flat_map(|folder| walk(&folder.join("src")));
    let texts = files
        .filter(|file| file.extension() == Some("rs"))
        .filter_map(|file| fs::read_to_string(file).ok());
    let all = texts
        .filter_map(|text| text.parse().ok())
        .flat_map(|code| Literals::default().reached_from(code));
    let mut constants = Vec::from_iter(BTreeSet::from_iter(all));
    constants.sort_by_key(|it| {
        (it.as_bytes().iter().any(|byte| byte.is_ascii_lowercase() || *byte == b' '), it.weight())
    });
    constants.truncate(MOST_CONSTANTS);
    constants
}

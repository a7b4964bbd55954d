//! Plants the faults that cargo-mutants lists in a copy of the port, and asks the corpus to catch each.

use std::collections::HashSet;
use std::fs;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::store::{Index, Store};
use pyrity_corpora::{Answer, Port, Runner, Vector, VectorId};
use pyrity_sandbox::Sandbox;
use pyrity_verdict::{Judgement, Mutant, Mutants, Part, Rules, judgements};
use serde::Deserialize;

use crate::cargo::{Cargo, Project, config, copy_sources, mirrored};
use crate::places::relative;
use crate::replay::{each_batch, once};
use crate::{Error, Event, PortSource, Progress, Settings, build, files};

/// Inputs between two looks at whether the mutant is caught, so that few of its hangs are sat out.
const STEP: usize = 64;

#[derive(Deserialize)]
struct Listed {
    /// Absent before cargo-mutants 26.1.
    name: Option<String>,
    /// From the workspace's root.
    file: Utf8PathBuf,
    span: Span,
    replacement: String,
    genre: String,
}

#[derive(Deserialize)]
struct Span {
    start: Position,
    end: Position,
}

/// Both count from 1; columns count characters.
#[derive(Deserialize)]
struct Position {
    line: usize,
    column: usize,
}

pub fn mutants(
    settings: &Settings,
    sandbox: Arc<dyn Sandbox>,
    rules: &Rules,
    store: &Store,
    index: &Index,
    progress: Progress,
) -> Result<Mutants, Error> {
    let work = settings.work.join("mutants");
    let _lock = files::lock(&work)?;
    let (copy, folder) = copy_port(settings, &work, "a mutation score")?;
    let root = |settings| {
        Ok::<_, Error>(Project::find(settings)?.local.map(|local| local.root).unwrap_or_default())
    };
    let base = settings.base.canonicalize_utf8().map_err(Error::file("read", &settings.base))?;
    let (real, copied) = (relative(&base, &root(settings)?), root(&copy)?);
    let listed = list(&copy, &folder)?;
    let corpus = Corpus { rules, store, index };
    let unmutated = build(&copy, &index.api, Arc::clone(&sandbox), progress)?;
    if let Some(failure) = unmutated.failure() {
        return Err(Error::setting(
            "[port] crate",
            format!("a copy of the port does not compile, so no fault can be planted:\n{failure}"),
        ));
    }
    let matched = corpus.matched(&unmutated)?;
    let mut score = Mutants::default();
    for (done, mutant) in listed.iter().enumerate() {
        progress(Event::Mutants { done, total: listed.len() });
        let file = copied.join(&mutant.file);
        let original = fs::read_to_string(&file).map_err(Error::file("read", &file))?;
        files::write(&file, mutant.applied_to(&original))?;
        let built = build(&copy, &index.api, Arc::clone(&sandbox), &|_| {});
        files::write(&file, original)?;
        let built = built?;
        if built.failure().is_some() {
            score.unviable += 1;
        } else if corpus.catches(&built, &matched)? {
            score.caught += 1;
        } else {
            score.survivors.push(Mutant {
                path: real.join(&mutant.file).into(),
                line: mutant.span.start.line as u32,
                description: mutant.description(),
            });
        }
    }
    progress(Event::Mutants { done: listed.len(), total: listed.len() });
    score.survivors.sort();
    Ok(score)
}

/// Settings for a copy of the port under `work`, and its folder there.
pub fn copy_port(
    settings: &Settings,
    work: &Utf8Path,
    purpose: &str,
) -> Result<(Settings, Utf8PathBuf), Error> {
    let mut project = Project::find(settings)?;
    let local = project.local.clone().ok_or_else(|| {
        Error::setting(
            "[port] crate",
            format!("{purpose} needs the port's source; give its folder as a path"),
        )
    })?;
    let work = work.canonicalize_utf8().map_err(Error::file("read", work))?;
    // An interrupted run may have left a mutant in it.
    let copy = work.join("copy");
    if copy.exists() {
        fs::remove_dir_all(&copy).map_err(Error::file("remove", &copy))?;
    }
    copy_sources(settings, &project, &copy)?;
    let mirrored = |folder: &Utf8Path| mirrored(&copy, folder);
    // Those that lie between the copied trees and the work folder would be lost to the copy.
    for (file, text) in config::portable_files(&local.folder) {
        let owner = file.ancestors().skip(1).find(|folder| !folder.ends_with(".cargo"));
        if !mirrored(&file).exists() && !owner.is_some_and(|folder| work.starts_with(folder)) {
            files::write(&mirrored(&file), text)?;
        }
    }
    // Keeps a lone crate from a workspace that lies above the work folder.
    let root = mirrored(&local.root).join("Cargo.toml");
    let manifest = fs::read_to_string(&root).map_err(Error::file("read", &root))?;
    if manifest.parse::<toml::Table>().is_ok_and(|manifest| !manifest.contains_key("workspace")) {
        files::write(&root, manifest + "\n[workspace]\n")?;
    }
    let folder = mirrored(&local.folder);
    project.dependency.insert("path".into(), folder.as_str().into());
    Ok((
        Settings {
            source: PortSource::Dependency(project.dependency),
            work: work.join("build"),
            release: false,
            ..settings.clone()
        },
        folder,
    ))
}

fn list(settings: &Settings, folder: &Utf8Path) -> Result<Vec<Listed>, Error> {
    let project = Project::find(settings)?;
    let words = ["mutants", "--list", "--json", "--package", &project.package];
    let listed = Cargo::new(settings, &project)?.ask(&words, folder)?;
    listed
        .and_then(|json| serde_json::from_slice(&json).map_err(|error| error.to_string()))
        .map_err(|cause| Error::Tool {
            program: "cargo mutants",
            cause: cause.lines().next().unwrap_or_default().into(),
            remedy: "install it with `cargo install --locked cargo-mutants`",
        })
}

impl Listed {
    fn description(&self) -> String {
        match (&self.name, self.replacement.as_str()) {
            (Some(name), _) => name.split_once(": ").map_or(&**name, |(_, what)| what).into(),
            (None, "") => format!("delete what starts in column {}", self.span.start.column),
            (None, new) => {
                format!("replace what starts in column {} with {new}", self.span.start.column)
            }
        }
    }

    fn applied_to(&self, source: &str) -> String {
        let offset = |at: &Position| {
            let start: usize =
                source.split_inclusive('\n').take(at.line.saturating_sub(1)).map(str::len).sum();
            start
                + source[start..]
                    .chars()
                    .take(at.column.saturating_sub(1))
                    .map(char::len_utf8)
                    .sum::<usize>()
        };
        let mut rest = &source[offset(&self.span.end)..];
        if self.genre == "StructField" {
            rest = rest.trim_start().trim_start_matches(',');
        }
        format!("{}{} {rest}", &source[..offset(&self.span.start)], self.replacement)
    }
}

struct Corpus<'a> {
    rules: &'a Rules,
    store: &'a Store,
    index: &'a Index,
}

impl Corpus<'_> {
    /// The calls of a vector that match, by their places.
    fn matches(&self, vector: &Vector, answers: &[Answer]) -> Vec<(VectorId, usize)> {
        let judged = judgements(
            self.rules,
            &self.index.api,
            &vector.input,
            vector.origin.is_generated(),
            &vector.outcomes,
            answers,
        );
        judged
            .enumerate()
            .filter(|(_, judgement)| matches!(judgement, Judgement::Matched))
            .map(|(place, _)| (vector.id, place))
            .collect()
    }

    fn matched(&self, port: &dyn Port) -> Result<HashSet<(VectorId, usize)>, Error> {
        let found = each_batch(
            port,
            self.store,
            self.index,
            &Part::default(),
            |runner, vectors, found: &mut Vec<_>| {
                for (vector, reply) in vectors.iter().zip(once(runner, vectors.iter())?) {
                    found.extend(self.matches(vector, &reply.answers));
                }
                Ok(true)
            },
        )?;
        Ok(found.into_iter().flatten().collect())
    }

    /// Whether a call that matched no longer does.
    fn catches(
        &self,
        port: &dyn Port,
        matched: &HashSet<(VectorId, usize)>,
    ) -> Result<bool, Error> {
        let before = |vector: &Vector| {
            (0..vector.outcomes.len())
                .map(|place| (vector.id, place))
                .filter(|call| matched.contains(call))
                .collect::<Vec<_>>()
        };
        let differs = |runner: &mut dyn Runner, vectors: &[&Vector]| {
            let replies = once(runner, vectors.iter().copied())?;
            Ok::<_, Error>(vectors.iter().zip(replies).any(|(vector, reply)| {
                let now = self.matches(vector, &reply.answers);
                before(vector).iter().any(|call| !now.contains(call))
            }))
        };
        let caught = each_batch(
            port,
            self.store,
            self.index,
            &Part::default(),
            |runner, vectors, caught: &mut bool| {
                let vectors: Vec<_> =
                    vectors.iter().filter(|vector| !before(vector).is_empty()).collect();
                for vectors in vectors.chunks(STEP) {
                    *caught = *caught || differs(runner, vectors)?;
                }
                Ok(!*caught)
            },
        )?;
        Ok(caught.contains(&true))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_mutant_is_described_with_or_without_its_name() {
        let rest = r#""file": "src/lib.rs", "genre": "BinaryOperator", "replacement": "-",
            "span": {"start": {"line": 1, "column": 3}, "end": {"line": 1, "column": 4}}"#;
        for (name, expected) in [
            (r#""name": "src/lib.rs:1:3: replace + with - in f","#, "replace + with - in f"),
            ("", "replace what starts in column 3 with -"),
        ] {
            let mutant: super::Listed = serde_json::from_str(&format!("{{{name}{rest}}}")).unwrap();
            assert_eq!(mutant.description(), expected);
        }
    }
}

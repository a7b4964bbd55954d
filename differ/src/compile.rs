//! From a crate to a harness and its table, doing no more than a change requires.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use pyrity_corpora::{Api, Hash, Reason, Signature, cache, short_name};
use pyrity_sandbox::{Mount, Sandbox};
use serde::{Deserialize, Serialize};

use crate::bind::{Attempt, Binder, Bound, Refused};
use crate::cargo::{Cargo, Confined, Goal, Graph, Package, Project, Workspace, copy_sources};
use crate::harness::{self, Decision, Rounds, Unit};
use crate::kept::{self, content, hash_of};
use crate::source::Index;
use crate::table::{Callable, Row, Table};
use crate::{Error, Event, Progress, Settings, files, runtime};

pub struct Compiled {
    pub table: Table,
    pub executable: Option<Utf8PathBuf>,
    pub toolchain: String,
    /// They show the copies of the port's folders where the host has them.
    pub sources: Vec<Mount>,
}

#[derive(Serialize, Deserialize)]
struct Note {
    key: Hash,

    executable: kept::Kept,
    table: Table,
}

pub fn compile(
    settings: &Settings,
    api: &Api,
    sandbox: &dyn Sandbox,
    progress: Progress,
) -> Result<Compiled, Error> {
    let project = Project::find(settings)?;
    let cargo = Cargo::new(settings, &project)?;
    let _lock = files::lock(&settings.work)?;
    let work = settings.work.canonicalize_utf8().map_err(Error::file("read", &settings.work))?;
    let tools =
        (&cargo.toolchain, Vec::from_iter(cargo.configs().iter().map(|file| hash_of(file))));
    // Taken before the copy, so that an edit meanwhile makes the build stale.
    let content = content(settings, &project)?;
    let key = Hash::of_json(&(
        content,
        settings,
        api,
        tools,
        settings.filter.withheld.keys().collect::<Vec<_>>(),
    ));
    let sources = copy_sources(settings, &project, &work.join("sources"))?;
    let note_path = work.join(if settings.release { "timing.json" } else { "parity.json" });
    let shelf = work.join("bin");
    let toolchain = cargo.toolchain.clone();
    let earlier =
        cache::recall::<Note>(&note_path, content).filter(|note| note.executable.is_current());
    let is_edited = earlier.is_none();
    if let Some(note) = earlier.filter(|note| note.key == key && note.executable.is_intact(&shelf))
    {
        return Ok(Compiled {
            executable: Some(note.executable.path(&shelf)),
            table: note.table,
            toolchain,
            sources,
        });
    }
    let build = Build {
        settings,
        api,
        cargo,
        workspace: Workspace {
            folder: work.join("harness"),
            project: &project,
            sources: work.join("sources"),
        },
        sources: &sources,
        is_edited,
        progress,
    };
    let confined = settings.sandboxed_build.then_some(sandbox);
    let (table, built) = match build.run(confined)? {
        Ok(done) => done,
        Err(complaint) => {
            return Ok(Compiled {
                table: Table::failed(complaint),
                executable: None,
                toolchain,
                sources,
            });
        }
    };
    kept::sweep(&shelf);
    let note = Note { key, executable: kept::Kept::new(&built, &shelf, &work)?, table };
    cache::remember(&note_path, content, &note);
    Ok(Compiled {
        executable: Some(note.executable.path(&shelf)),
        table: note.table,
        toolchain,
        sources,
    })
}

struct Build<'a> {
    settings: &'a Settings,
    api: &'a Api,
    cargo: Cargo,
    workspace: Workspace<'a>,
    sources: &'a [Mount],
    /// Whether a file of the port has changed since the last build.
    is_edited: bool,
    progress: Progress<'a>,
}

impl Build<'_> {
    fn run(
        &self,
        sandbox: Option<&dyn Sandbox>,
    ) -> Result<Result<(Table, Utf8PathBuf), String>, Error> {
        let graph = match self.workspace.resolve(&self.cargo, self.progress)? {
            Ok(graph) => graph,
            Err(complaint) => return Ok(Err(complaint)),
        };
        let places = graph.places(&self.settings.base);
        let index = Index::read(&graph, &places);
        let others = self.others(&graph);
        self.workspace.write(Some(&graph), &others)?;
        let binder = Binder::new(&index, self.api, self.settings)?;
        let binds: Vec<_> =
            self.api.functions.values().map(|python| (python, binder.bind(python))).collect();
        let bound = binds.iter().enumerate().filter_map(|(number, (python, bound))| {
            Some(Unit::binding(&python.name, number, bound.as_ref().ok()?))
        });
        let mut units: Vec<_> = bound.collect();
        units.extend(harness::conversions(&binder));
        units.extend(foreign(&others));
        let folder = &self.workspace.folder;
        let interface = Hash::of_json(&(&index.interface, &graph, &self.cargo.toolchain));
        let mut rounds = Rounds::resume(folder, &units, interface);
        let confined = sandbox
            .map(|sandbox| Confined::new(sandbox, &self.cargo, self.sources, folder))
            .transpose()?;
        let goal = Goal {
            folder,
            own: graph.own().map(|package| package.name.as_str()).collect(),
            binaries: None,
        };
        if self.is_edited {
            self.cargo.forget_builds(&goal, confined.as_ref());
        }
        let built = rounds.run(binds.len(), |round| {
            (self.progress)(Event::Building { round });
            self.cargo.build(&goal, confined.as_ref(), self.progress)
        })?;
        let executable = match built {
            Ok(executable) => executable,
            Err(complaint) => return Ok(Err(places.shorten(&complaint))),
        };
        let mut decisions = rounds.decisions.into_iter();
        let rows = binds.into_iter().enumerate().map(|(number, (python, bound))| {
            let row = bound.and_then(|bound| {
                row(&binder, python, number, bound, decisions.next().unwrap_or_default())
            });
            (
                python.name.clone(),
                row.unwrap_or_else(|Refused { reason, detail, candidates }| Row::NotRun {
                    reason,
                    detail,
                    candidates,
                }),
            )
        });
        let mut table = Table { rows: rows.collect(), places, failure: None };
        drop_orphans(self.api, &mut table);
        Ok(Ok((table, executable)))
    }

    /// The port's dependencies whose types the harness may have to name.
    fn others<'g>(&self, graph: &'g Graph) -> BTreeMap<&'g str, &'g Package> {
        let mut others = graph.direct();
        let is_named = |name: &str| {
            self.settings.functions.values().any(|rust| rust.contains(&format!("{name}::")))
        };
        others.retain(|name, package| {
            let is_needed = package.source.is_none()
                || runtime::has_conversions(&package.library)
                || is_named(name);
            is_needed && *name != graph.port().library && package.as_dependency().is_some()
        });
        others
    }
}

fn foreign(others: &BTreeMap<&str, &Package>) -> Vec<Unit> {
    let names: BTreeMap<_, _> =
        others.iter().map(|(name, package)| (&package.library, name)).collect();
    let known = names.into_iter().filter(|(library, _)| runtime::has_conversions(library));
    known.map(|(library, name)| Unit::foreign(library, name)).collect()
}

fn row(
    binder: &Binder,
    python: &Signature,
    number: usize,
    mut bound: Bound,
    decision: Decision,
) -> Result<Row, Refused> {
    if decision.attempt < bound.attempts.len() {
        let attempt = bound.attempts.swap_remove(decision.attempt);
        let constants = binder
            .index
            .literals
            .reached_from(attempt.recipe.expression.parse().unwrap_or_default());
        let Attempt { target, lacking, wide_ints, recipe, .. } = attempt;
        return Ok(Row::Bound(Box::new(Callable {
            number,
            target,
            location: bound.location,
            lacking,
            wide_ints,
            constants,
            recipe,
        })));
    }
    let complaint = decision.complaint.unwrap_or_default();
    let target = bound.attempts.first().map_or("", |attempt| &attempt.target);
    let (reason, detail) = match () {
        () if bound.supposed
            && decision.missing
            && binder.settings.functions.contains_key(&python.name) =>
        {
            (Reason::Unbound, format!("the port has no public `{target}`"))
        }
        () if bound.supposed && decision.missing => {
            (Reason::Unbound, format!("the port has no public `{}`", short_name(&python.name)))
        }
        () if complaint.contains("cannot be built from a Python value")
            || complaint.starts_with("this function takes") =>
        {
            (Reason::Signature, format!("{target}: {complaint}"))
        }
        () => (Reason::Build, format!("the call of {target} does not compile: {complaint}")),
    };
    let candidates = if reason == Reason::Unbound { binder.candidates(python) } else { Vec::new() };
    Err(Refused { reason, detail, candidates })
}

/// A method cannot be run if nothing that is bound makes an instance of its class.
fn drop_orphans(api: &Api, table: &mut Table) {
    for class in api.classes.keys() {
        if api
            .members(class)
            .any(|maker| maker.makes_instance() && table.callable(&maker.name).is_some())
        {
            continue;
        }
        let Some(Row::NotRun { reason, detail, .. }) = table.rows.get(&format!("{class}.__init__"))
        else {
            continue;
        };
        let (reason, detail) = (*reason, format!("its class cannot be constructed: {detail}"));
        for method in api.members(class).filter(|method| method.needs_instance()) {
            if table.callable(&method.name).is_some() {
                table.rows.insert(
                    method.name.clone(),
                    Row::NotRun { reason, detail: detail.clone(), candidates: Vec::new() },
                );
            }
        }
    }
}

//! From a crate to a harness and its table, doing no more than a change requires.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::{Api, Hash, Reason, Signature, cache, short_name};
use pyrity_sandbox::{Mount, Sandbox};
use serde::{Deserialize, Serialize};

use crate::bind::{Binder, Refused};
use crate::cargo::{
    Cargo, Confined, Edits, Goal, Graph, Package, PortCopy, Project, Workspace, copy_sources,
    linkable_manifest,
};
use crate::harness::{self, Rounds, Unbuilt, Unit};
use crate::kept::{self, content, hash_of};
use crate::opening::Opening;
use crate::places::Places;
use crate::rows::{Binds, drop_orphans, rows};
use crate::source::Index;
use crate::table::{Export, Row, Table};
use crate::{Error, Event, Progress, Settings, extension, files, recast, runtime};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Product {
    Harness,
    /// The library of a PyO3 crate.
    Extension,
}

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
    is_copied: bool,
}

pub fn compile(
    settings: &Settings,
    api: &Api,
    product: Product,
    sandbox: &dyn Sandbox,
    progress: Progress,
) -> Result<Compiled, Error> {
    let mut project = Project::find(settings)?;
    if let Some(pyo3) = project.pyo3.as_ref().filter(|pyo3| !pyo3.features.is_empty()) {
        project.dependency.entry("features").or_insert(pyo3.features.clone().into());
    }
    let cargo = Cargo::new(settings, &project)?;
    let _lock = files::lock(&settings.work)?;
    let work = settings.work.canonicalize_utf8().map_err(Error::file("read", &settings.work))?;
    let python = settings.python.as_ref().map(|python| python.build_config());
    let configs = Vec::from_iter(cargo.configs().iter().map(|file| hash_of(file)));
    let tools = (&cargo.toolchain, configs, python);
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
    let profile = if settings.release { "timing" } else { "parity" };
    let note_path = work.join(match product {
        Product::Harness => format!("{profile}.json"),
        Product::Extension => format!("extension-{profile}.json"),
    });
    let (shelf, copy) = (work.join("bin"), PortCopy::under(&work));
    let compiled = |note: Note| {
        Ok(Compiled {
            executable: Some(note.executable.path(&shelf)),
            table: note.table,
            toolchain: cargo.toolchain.clone(),
            sources: if note.is_copied { copy.show_beside(&sources)? } else { sources.clone() },
        })
    };
    let earlier =
        cache::recall::<Note>(&note_path, content).filter(|note| note.executable.is_current());
    let is_edited = earlier.is_none();
    let is_usable = |note: &Note| {
        note.key == key
            && note.executable.is_intact(&shelf)
            && (!note.is_copied || copy.root().is_dir())
    };
    if let Some(note) = earlier.filter(is_usable) {
        return compiled(note);
    }
    let build = Build {
        settings,
        api,
        project: &project,
        cargo: &cargo,
        work: &work,
        copy: &copy,
        sandbox: settings.sandboxed_build.then_some(sandbox),
        sources: &sources,
        is_edited,
        progress,
    };
    let Made { table, executable, is_copied } = build.run(product)?;
    let Some(executable) = executable else {
        return Ok(Compiled { table, executable, toolchain: cargo.toolchain.clone(), sources });
    };
    kept::sweep(&shelf);
    let executable = kept::Kept::new(&executable, &shelf, &work)?;
    let note = Note { key, executable, table, is_copied };
    cache::remember(&note_path, content, &note);
    compiled(note)
}

struct Build<'a> {
    settings: &'a Settings,
    api: &'a Api,
    project: &'a Project,
    cargo: &'a Cargo,
    work: &'a Utf8Path,
    copy: &'a PortCopy,
    /// Absent for a build on the host.
    sandbox: Option<&'a dyn Sandbox>,
    sources: &'a [Mount],
    /// Whether a file of the port has changed since the last build.
    is_edited: bool,
    progress: Progress<'a>,
}

#[derive(Default)]
struct Made {
    table: Table,
    executable: Option<Utf8PathBuf>,
    is_copied: bool,
}

impl Made {
    fn failed(complaint: String) -> Self {
        Self { table: Table::failed(complaint), ..Self::default() }
    }
}

const COMPLEX: &str = "num_complex";

/// A workspace that is ready for cargo.
struct Site<'a> {
    workspace: Workspace<'a>,
    confined: Option<Confined<'a>>,
    others: BTreeMap<&'a str, &'a Package>,
}

impl<'a> Build<'a> {
    fn run(&self, product: Product) -> Result<Made, Error> {
        let workspace = self.workspace(None, &Edits::new())?;
        let graph = match workspace.resolve(self.cargo, self.progress)? {
            Ok(graph) => graph,
            Err(complaint) => return Ok(Made::failed(self.copy.hide_in(&complaint))),
        };
        let places = graph.places(&self.settings.base);
        let index = Index::read(&graph, &places, &Edits::new());
        if product == Product::Extension {
            return self.extension(&graph, &places, &index);
        }
        let Some(Opening { edits, index: opened, gained }) =
            Opening::plan(&index, &graph, &places, self.api, self.settings)
        else {
            return self.harness(&graph, &places, &index, &Edits::new());
        };
        let mut made = self.harness(&graph, &places, &opened, &edits)?;
        let Some(failure) = made.table.failure.as_deref().map(crate::table::gist) else {
            made.table.callables().for_each(|(name, it)| it.is_public &= !gained.contains(name));
            return Ok(made);
        };
        // The port as it is tells whether the fault is its own or the copy's.
        let Ok(mut made) = self.harness(&graph, &places, &index, &Edits::new()) else {
            return Ok(made);
        };
        for (_, row) in made.table.rows.iter_mut().filter(|(name, _)| gained.contains(*name)) {
            if matches!(row, Row::NotRun { .. }) {
                *row = Row::unsupported(format!(
                    "its Rust is private, and the copy in which pyrity makes it public does not compile: {failure}; make it `pub`"
                ));
            }
        }
        Ok(made)
    }

    /// On a copy of the port, if there are edits or its manifest needs one.
    fn workspace(&self, graph: Option<&Graph>, edits: &Edits) -> Result<Workspace<'a>, Error> {
        let is_copied = !edits.is_empty() || linkable_manifest(self.project).is_some();
        if is_copied {
            self.copy.write(self.settings, self.project, graph.map(Graph::port), edits)?;
        }
        Ok(Workspace {
            folder: self.work.join("harness"),
            project: self.project,
            sources: self.work.join("sources"),
            copy: is_copied.then_some(self.copy),
        })
    }

    fn site(&self, graph: &'a Graph, edits: &Edits) -> Result<Site<'a>, Error> {
        let (workspace, others) = (self.workspace(Some(graph), edits)?, self.others(graph));
        workspace.write(Some(graph), &others)?;
        if let Some(python) = &self.settings.python {
            files::write(&workspace.folder.join(Goal::PYTHON_CONFIG), python.build_config())?;
            extension::write(&workspace.folder, &graph.port().library)?;
        }
        let sources = match workspace.copy {
            Some(copy) => copy.show_beside(self.sources)?,
            None => self.sources.to_vec(),
        };
        let confine = |sandbox| Confined::new(sandbox, self.cargo, &sources, &workspace.folder);
        let site = Site { confined: self.sandbox.map(confine).transpose()?, workspace, others };
        if self.is_edited {
            self.cargo.forget_builds(&self.goal(graph, &site), site.confined.as_ref());
        }
        Ok(site)
    }

    fn goal<'g>(&self, graph: &'g Graph, site: &'g Site) -> Goal<'g> {
        Goal {
            has_python: self.settings.python.is_some(),
            copy: site.workspace.copy.map(PortCopy::root),
            libraries: graph.computing(),
            ..Goal::new(&site.workspace.folder, graph.own().map(|it| it.name.as_str()).collect())
        }
    }

    fn extension(&self, graph: &'a Graph, places: &Places, index: &Index) -> Result<Made, Error> {
        let site = self.site(graph, &Edits::new())?;
        (self.progress)(Event::Building { round: 1 });
        let goal = Goal { is_extension: true, ..self.goal(graph, &site) };
        let ran = self.cargo.build(&goal, site.confined.as_ref(), self.progress)?;
        let Some(library) = ran.executables.first() else {
            return Ok(Made::failed(places.shorten(&self.copy.hide_in(&ran.complaint()))));
        };
        let exports = self.api.functions.values().map(|python| {
            let name = self.settings.functions.get(&python.name).unwrap_or(&python.name);
            let found = index.exports(python, name.rsplit("::").next().unwrap_or(name));
            let code = found.iter().map(|export| crate::bind::ident(&export.rust));
            let constants = index.literals.reached_from(quote::quote!(#(#code)*));
            let location = if let [only] = found[..] { only.location.clone() } else { None };
            (python.name.clone(), Export { location, constants })
        });
        let table = Table { exports: exports.collect(), ..Table::of(index, places) };
        Ok(Made { table, executable: Some(library.path.clone()), is_copied: true })
    }

    fn harness(
        &self,
        graph: &'a Graph,
        places: &Places,
        index: &Index,
        edits: &Edits,
    ) -> Result<Made, Error> {
        let binder = Binder::new(index, self.api, self.settings)?;
        let binds: Binds = self.api.functions.values().map(|it| (it, bind(&binder, it))).collect();
        let bound = binds.iter().enumerate().filter_map(|(number, (python, bound))| {
            Some(Unit::binding(&python.name, number, bound.as_ref().ok()?))
        });
        let mut units: Vec<_> = bound.collect();
        let mut made = Made { table: Table::of(index, places), ..Made::default() };
        if units.is_empty() && self.settings.python.is_some() {
            made.table.rows = rows(&binder, binds, Vec::new());
            return Ok(made);
        }
        let (mut recasts, first_recast) = (recast::Plan::new(&binder, &binds, true)?, units.len());
        let mut lent = None;
        if recasts.builds_complex() && self.others(graph).values().all(|it| it.library != COMPLEX) {
            lent = self.with_complex(graph, edits)?;
            if lent.is_none() {
                recasts = recast::Plan::new(&binder, &binds, false)?;
            }
        }
        let graph = lent.as_ref().unwrap_or(graph);
        units.extend(recasts.units());
        let bindings = binds.len() + units.len() - first_recast;
        let site = self.site(graph, edits)?;
        runtime::provide_core(&site.workspace.folder, self.cargo, self.settings.cache.as_deref())?;
        let adapters = harness::adapters::units(&binder)?;
        let is_adapted = |unit: &Unit| adapters.iter().any(|adapter| adapter.key == unit.key);
        units.extend(harness::conversions(&binder).into_iter().filter(|unit| !is_adapted(unit)));
        units.extend(adapters);
        units.extend(foreign(&site.others));
        let interface = Hash::of_json(&(&index.interface, &graph, &self.cargo.toolchain));
        let mut rounds = Rounds::resume(&site.workspace.folder, &units, interface);
        let goal = self.goal(graph, &site);
        let built = rounds.run(bindings, |round| {
            (self.progress)(Event::Building { round });
            self.cargo.build(&goal, site.confined.as_ref(), self.progress)
        })?;
        harness::adapters::check(&units, &rounds.decisions)?;
        let later = rounds.decisions.split_off(first_recast);
        made.table.rows = rows(&binder, binds, rounds.decisions);
        recasts.settle(&binder, &mut made.table, &later);
        drop_orphans(self.api, &mut made.table);
        let shown = |complaint: &str| places.shorten(&self.copy.hide_in(complaint));
        match built {
            Ok(executable) => made.executable = Some(executable),
            Err(Unbuilt::Port(complaint)) => return Ok(Made::failed(shown(&complaint))),
            Err(Unbuilt::Harness(complaint)) => {
                let detail = match self.settings.python {
                    Some(_) => "the extension does not export it, and pyrity cannot call it without an interpreter".into(),
                    None => format!("the port compiles, but pyrity's harness does not build with it: {}", shown(&complaint)),
                };
                let bound = made.table.rows.values_mut().filter(|it| matches!(it, Row::Bound(_)));
                bound.for_each(|row| *row = Row::unsupported(detail.clone()));
            }
        }
        let has_library = linkable_manifest(self.project).is_none();
        made.table.callables().for_each(|(_, callable)| callable.is_public = has_library);
        Ok(Made { is_copied: site.workspace.copy.is_some(), ..made })
    }

    /// The graph with num-complex, which the callers of a generic function may bring. `None` if cargo
    /// cannot fetch that.
    fn with_complex(&self, graph: &Graph, edits: &Edits) -> Result<Option<Graph>, Error> {
        let mut graph = graph.clone();
        graph.packages.push(Package::of_crates_io("num-complex", "0.4.6"));
        let workspace = self.workspace(Some(&graph), edits)?;
        workspace.write(Some(&graph), &self.others(&graph))?;
        Ok(self.cargo.metadata(&workspace.folder)?.is_ok().then_some(graph))
    }

    /// The port's dependencies whose types the harness may have to name.
    fn others<'g>(&self, graph: &'g Graph) -> BTreeMap<&'g str, &'g Package> {
        let mut others = graph.direct();
        // ndarray brings it, and a generic function takes its numbers without naming them.
        let complex = graph.packages.iter().find(|it| it.library == COMPLEX);
        if let Some(complex) = complex.filter(|_| others.values().all(|it| it.library != COMPLEX)) {
            others.insert(COMPLEX, complex);
        }
        let is_named = |name: &str| {
            let of_types = self.settings.types.values();
            let of_types = of_types
                .flat_map(|it| [&it.rust].into_iter().chain(&it.to_rust).chain(&it.from_rust));
            self.settings
                .functions
                .values()
                .chain(of_types)
                .any(|rust| rust.contains(&format!("{name}::")))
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

/// Of an extension, the harness gets only what is not exported. Of that it must not call what was
/// meant to be, since Python's callers would not find it.
fn bind(binder: &Binder, python: &Signature) -> Result<crate::bind::Bound, Refused> {
    let bound = binder.bind(python);
    if binder.settings.python.is_none() {
        return bound;
    }
    let unbound = |detail| Err(Refused { reason: Reason::Unbound, detail, candidates: Vec::new() });
    let is_configured = binder.settings.functions.contains_key(&python.name);
    match (binder.index.exports(python, &python.name).pop().filter(|_| !is_configured), bound) {
        (Some(export), _) => unbound(format!(
            "the extension does not export `{}`; add it to the #[pymodule]",
            export.rust
        )),
        (None, Ok(bound)) if !bound.supposed => Ok(bound),
        (None, Err(refused)) if !refused.detail.starts_with("the port has no public") => {
            Err(refused)
        }
        _ => unbound(format!("the extension has no `{}`", short_name(&python.name))),
    }
}

fn foreign(others: &BTreeMap<&str, &Package>) -> Vec<Unit> {
    let names: BTreeMap<_, _> =
        others.iter().map(|(name, package)| (&package.library, (name, &package.version))).collect();
    let units = names.into_iter().flat_map(|(library, (name, version))| {
        runtime::conversions(library, version).into_iter().map(|file| Unit::foreign(file, name))
    });
    units.collect()
}

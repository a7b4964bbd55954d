//! All that reading alone shows: the source, the inputs that it suggests, and the config resolved.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use camino::Utf8PathBuf;
use pyrity_corpora::store::Index;
use pyrity_corpora::{Api, Hash, OpenDtypes, Signature, Stderr, World, WorldUse};
use pyrity_planner::{Error, Inspection, Manifest, Overview, Sources};

use super::retired::{
    check_retired, inspect, missing, named_as_retired, not_generated_here, refuse_missing,
};
use super::{port, programs};
use crate::config::{Resolved, recorded_requests};
use crate::project::Project;
use crate::work::Work;
use pyrity_corpora::program::Program;
use pyrity_differ::Settings;

pub struct SourceAnalysis {
    pub inspection: Inspection,
    pub manifest: Manifest,
    pub resolved: Resolved,
    /// The config's `[world]`.
    pub world: World,
    /// By function, its own `world`.
    worlds: BTreeMap<String, World>,
    /// The modules that `retired` names and whose source is gone.
    pub retired: BTreeSet<String>,
    /// The modules that a capture runs.
    pub modules: BTreeSet<String>,
    /// What the config's names were held against.
    pub(super) names: Api,
    /// The API as it was read, with the functions that are judged through a program.
    whole: Api,
    /// Whether there may be such functions.
    pub(super) is_narrowed: bool,
    /// The hash of each module's file as it was read, by path.
    pub(super) hashes: BTreeMap<String, Hash>,
}

/// As much of a [`SourceAnalysis`] as a plan needs, which is quicker to get.
#[derive(Default)]
pub struct PlanSummary {
    pub python: Overview,
    pub retired: Vec<String>,
    /// The Rust path that the config gives to a module.
    pub renames: BTreeMap<String, String>,
}

impl PlanSummary {
    /// Fails where [`SourceAnalysis::new`] does.
    pub fn new(
        project: &Project,
        cache: Option<Utf8PathBuf>,
        corpus: Option<&Index>,
    ) -> Result<Self> {
        if corpus.is_some() {
            let (inspection, retired) = read(project, cache, corpus, None)?;
            return Self::counted(project, inspection, &retired, corpus);
        }
        let located = |error| located(project, error);
        let sources = Sources::read(project.planner_settings(cache)).map_err(located)?;
        let key = Hash::of(project.text.content.as_bytes());
        let sketch = match sources.recall(key) {
            Some((python, renames)) => Self { python, renames, retired: Vec::new() },
            None => {
                let mut inspection = sources.inspect().map_err(located)?;
                add_programs(project, &mut inspection, None, &Api::default())?;
                let sketch = Self::counted(project, inspection, &BTreeSet::new(), None)?;
                sources.remember(key, &sketch.python, &sketch.renames);
                sketch
            }
        };
        rayon::spawn(move || drop(sources));
        Ok(sketch)
    }

    fn counted(
        project: &Project,
        mut inspection: Inspection,
        retired: &BTreeSet<String>,
        corpus: Option<&Index>,
    ) -> Result<Self> {
        let resolved = resolved(project, &names(&inspection, corpus))?;
        forget_secrets(&mut inspection, &resolved);
        inspection.adapt(&project.config.plain_types()).map_err(|error| located(project, error))?;
        let inputs = resolved.function_inputs(&inspection.api);
        let python = Overview::new(inspection, &inputs, &resolved.domain)
            .map_err(|error| located(project, error))?;
        Ok(Self::with(python, retired, &resolved))
    }

    pub fn of(survey: &SourceAnalysis) -> Self {
        let python = Overview::of(&survey.inspection, &survey.manifest);
        Self::with(python, &survey.retired, &survey.resolved)
    }

    fn with(python: Overview, retired: &BTreeSet<String>, resolved: &Resolved) -> Self {
        let tables = resolved.modules.iter();
        let renames = tables.filter_map(|(name, table)| Some((name.clone(), table.rust.clone()?)));
        Self { python, retired: retired.iter().cloned().collect(), renames: renames.collect() }
    }
}

impl SourceAnalysis {
    /// The `corpus` is needed only for retired modules, of which it is all that is left.
    /// A plan has no `work` folder, and so takes in all functions, whatever the port has so far.
    pub fn new(
        project: &Project,
        cache: Option<Utf8PathBuf>,
        corpus: Option<&Index>,
        work: Option<&Work>,
    ) -> Result<Self> {
        let port = |resolved: &Resolved| {
            work.map(|work| port::settings(project, resolved, work))
                .transpose()
                .map(Option::flatten)
        };
        let (mut inspection, retired) =
            read(project, cache, corpus, port(&Resolved::default())?.as_ref())?;
        let names = names(&inspection, corpus).into_owned();
        let resolved = resolved(project, &names)?;
        let (whole, nothing) = (inspection.api.clone(), Api::default());
        let earlier = corpus.map_or(&nothing, |index| &index.api);
        let is_narrowed =
            programs::narrow(project, &mut inspection, port(&resolved)?.as_ref(), earlier)?;
        forget_secrets(&mut inspection, &resolved);
        inspection.adapt(&project.config.plain_types()).map_err(|error| located(project, error))?;
        let inputs = resolved.function_inputs(&inspection.api);
        let manifest = pyrity_planner::manifest(&inspection, &inputs, &resolved.domain)
            .map_err(|error| located(project, error))?;
        let hashes = inspection.modules.iter();
        Ok(Self {
            hashes: hashes.map(|module| (module.path.clone(), module.hash)).collect(),
            modules: modules_to_capture(&inspection, &manifest),
            world: project.config.world.load(&Default::default(), project)?,
            worlds: worlds(project, &resolved)?,

            inspection,
            manifest,
            resolved,
            retired,
            names,
            whole,
            is_narrowed,
        })
    }

    pub(super) fn resolve(&mut self, project: &Project, api: &Api) -> Result<()> {
        self.names = with_names_of(self.whole.clone(), api);
        self.names.programs.extend(api.programs.clone());
        self.resolved = resolved(project, &self.names)?;
        self.worlds = worlds(project, &self.resolved)?;
        Ok(())
    }

    /// What the config says of a function's world.
    pub(super) fn world_of(&self, function: &Signature) -> WorldUse {
        let compare = &self.resolved.terms.of(&function.name).compare;
        let program =
            self.names.programs.get(&function.module).filter(|_| function.is_of_a_program());
        let stderr = match program {
            Some(program) if program.service.is_some() => Stderr::Ignore,
            Some(_) => compare.stderr.unwrap_or(Stderr::Empty),
            None => compare.stderr.unwrap_or(Stderr::Ignore),
        };
        WorldUse {
            given: self.worlds.get(&function.name).cloned().unwrap_or_default(),
            stderr,
            callbacks: compare.callbacks == Some(true),
            ..WorldUse::default()
        }
    }

    /// Whether neither a hint nor the config names the dtype of a parameter's arrays.
    pub(super) fn leaves_dtype_open(&self, function: &str, param: &str) -> bool {
        let mut params =
            self.inspection.api.functions.get(function).into_iter().flat_map(|it| &it.params);
        params.any(|it| it.name == param && !it.ty.arrays().iter().any(|it| it.names_a_dtype()))
            && !self.resolved.terms.of(function).types.contains_key(param)
    }

    pub(super) fn open_dtypes(&self) -> OpenDtypes {
        let of = |(function, signature): (&String, &Signature)| {
            let configured = &self.resolved.terms.of(function).types;
            let params = signature.params.iter().filter(|it| !configured.contains_key(&it.name));
            let allowed = params.map(|it| (it.name.clone(), it.ty.allowed_dtypes()));
            (function.clone(), allowed.filter(|(_, dtypes)| dtypes.len() > 1).collect())
        };
        self.inspection.api.functions.iter().map(of).collect()
    }

    /// One hash of the files of all modules, in scope or not.
    pub(super) fn hash_of_modules(&self) -> Hash {
        Hash::of_json(&self.hashes)
    }

    /// Refuses a corpus of which some source is gone, unless `retired` says that it should be.
    pub(super) fn require_sources(&self, project: &Project, index: &Index) -> Result<()> {
        let gone = missing(project, &index.api, &self.inspection.api, &self.retired);
        refuse_missing(project, &gone)
    }
}

fn worlds(project: &Project, resolved: &Resolved) -> Result<BTreeMap<String, World>> {
    let tables = resolved.functions.iter().filter(|(_, table)| table.world != Default::default());
    tables
        .map(|(name, table)| Ok((name.clone(), table.world.load(&project.config.world, project)?)))
        .collect()
}

/// A test's call that sets what `redact` names must not become an input, nor the base of one.
fn forget_secrets(inspection: &mut Inspection, resolved: &Resolved) {
    let redaction = pyrity_oracle::Redaction(resolved.redact.clone());
    inspection.forget_calls(|api, input| redaction.touches(api, input));
}

/// The source, and the modules that are retired.
fn read(
    project: &Project,
    cache: Option<Utf8PathBuf>,
    corpus: Option<&Index>,
    port: Option<&Settings>,
) -> Result<(Inspection, BTreeSet<String>)> {
    let nothing = Api::default();
    let earlier = corpus.map_or(&nothing, |index| &index.api);
    let mut retired = named_as_retired(project, earlier)?;
    retired.extend(corpus.into_iter().flat_map(|index| not_generated_here(project, index)));
    let mut inspection = inspect(project, cache, earlier, &retired).map_err(|error| {
        let gone = missing(project, earlier, &nothing, &retired);
        refuse_missing(project, &gone).err().unwrap_or(error)
    })?;
    add_programs(project, &mut inspection, port, earlier)?;
    retired.retain(|module| !inspection.api.modules.contains_key(module));
    Ok((inspection, retired))
}

fn add_programs(
    project: &Project,
    inspection: &mut Inspection,
    port: Option<&Settings>,
    earlier: &Api,
) -> Result<()> {
    let chosen =
        programs::chosen(project, &inspection.modules, || programs::targets(project, port))?;
    programs::add(project, inspection, chosen, earlier)
}

fn names<'a>(inspection: &'a Inspection, corpus: Option<&Index>) -> Cow<'a, Api> {
    corpus.map_or(Cow::Borrowed(&inspection.api), |index| {
        Cow::Owned(with_names_of(inspection.api.clone(), &index.api))
    })
}

fn resolved(project: &Project, names: &Api) -> Result<Resolved> {
    check_retired(project, names)?;
    let mut resolved = Resolved::new(&project.config, &project.text, names)?;
    for (name, service) in &project.config.service {
        for file in &service.traffic {
            let requests = recorded_requests(file, project)?;
            resolved.functions.entry(Program::start(name)).or_default().inputs.extend(requests);
        }
    }
    Ok(resolved)
}

fn modules_to_capture(inspection: &Inspection, manifest: &Manifest) -> BTreeSet<String> {
    let api = &manifest.api;
    let is_faulty =
        |name: &&String| api.modules.get(*name).is_some_and(|known| known.fault.is_some());
    let in_scope = inspection.modules.iter().filter(|module| module.in_scope);
    let faulty = in_scope.map(|module| &module.name).filter(is_faulty);
    let callable = api.entries().map(|entry| &entry.module);
    callable.chain(faulty).cloned().collect()
}

fn with_names_of(mut api: Api, other: &Api) -> Api {
    fn fill<T: Clone>(known: &mut BTreeMap<String, T>, other: &BTreeMap<String, T>) {
        for (name, item) in other {
            if !known.contains_key(name) {
                known.insert(name.clone(), item.clone());
            }
        }
    }
    fill(&mut api.modules, &other.modules);
    fill(&mut api.functions, &other.functions);
    fill(&mut api.classes, &other.classes);
    fill(&mut api.programs, &other.programs);
    api
}

/// Adds the line of the config to an error about one of its values.
pub(super) fn located(project: &Project, error: Error) -> anyhow::Error {
    match &error {
        Error::NoMatch { name: value, .. }
        | Error::BadGlob { pattern: value, .. }
        | Error::BadInput { text: value, .. } => project.text.error(&[value], &error),
        _ => error.into(),
    }
}

//! Plans the project that a command line means.

use std::sync::atomic::Ordering;

use anyhow::{Result, bail};
use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::Hash;
use pyrity_corpora::store::Index;
use pyrity_planner::migration::{
    self, Caps, ConfiguredPort, Decisions, Plan, Remote, Repository, Request, Source,
    TOKEN_VARIABLE,
};
use pyrity_scaffold::Legacy;

use super::Wishes;
use super::locate::{configured, empty, surroundings};
use crate::cli::Context;
use crate::interrupt;
use crate::pipeline::{PlanSummary, SourceAnalysis, programs};
use crate::project::{Project, absolute, relative, shown};
use crate::work::Work;

/// The note that holds the options of the plan that was shown last.
const SHOWN: &str = "plan";

pub struct Planned {
    pub plan: Plan,
    pub project: Project,
    pub decisions: Decisions,
    /// Only a project with a config has one; nothing is written into any other.
    pub work: Option<Work>,
    python: Python,
    root: Utf8PathBuf,
    within: String,
    wishes: Wishes,
}

#[derive(Default)]
struct Python {
    summary: PlanSummary,
    /// Absent where there is no Python, or only the plan is wanted.
    analysis: Option<SourceAnalysis>,
}

impl Python {
    fn read(
        project: &Project,
        cache: Option<Utf8PathBuf>,
        corpus: Option<&Index>,
        in_full: bool,
    ) -> Result<Self> {
        if !in_full {
            return Ok(Self { summary: PlanSummary::new(project, cache, corpus)?, analysis: None });
        }
        let analysis = SourceAnalysis::new(project, cache, corpus, None)?;
        Ok(Self { summary: PlanSummary::of(&analysis), analysis: Some(analysis) })
    }
}

impl Planned {
    /// A command that `follows_up` on `plan` can have the Python in full. With no goal or waiver
    /// given, its plan is the one that `plan` showed last.
    pub fn open(
        context: &Context,
        path: Option<&Utf8Path>,
        wishes: &Wishes,
        follows_up: bool,
    ) -> Result<Self> {
        let absolute = absolute(path.unwrap_or(".".as_ref()))?;
        if !absolute.exists() {
            bail!(
                "{} does not exist; give a folder, a package, a .py file or a git URL",
                shown(&absolute)
            );
        }
        let Some(project) = configured(context, path.map(|_| &*absolute))? else {
            let (home, within) = surroundings(&absolute);
            return Self::unconfigured(
                &home,
                &absolute,
                within,
                wishes,
                follows_up,
                |repository| repository,
            );
        };
        let work = Work::open(&project.folder).ok();
        let is_open = follows_up && wishes.goal.is_none() && wishes.waive.is_empty();
        let recalled = work
            .as_ref()
            .filter(|_| is_open)
            .and_then(|work| work.recall(SHOWN, Hash::of_json(&project.config.plan)));
        let corpus = match project.config.source.retired.is_empty() {
            true => None,
            false => project.store().index()?,
        };
        let cache = work.as_ref().and_then(|work| work.private("cache").ok());
        let (repository, python) = rayon::join(
            || Repository::read(&project.folder, ""),
            || Python::read(&project, cache, corpus.as_ref(), follows_up),
        );
        let planned = Self::new(repository, project, python?, recalled.as_ref().unwrap_or(wishes))?;
        Ok(Self { work, ..planned })
    }

    fn unconfigured(
        home: &Utf8Path,
        python: &Utf8Path,
        within: String,
        wishes: &Wishes,
        in_full: bool,
        adjust: impl FnOnce(Repository) -> Repository,
    ) -> Result<Self> {
        let analysis = || {
            let project = Project::in_memory(home, python)?;
            anyhow::Ok((Python::read(&project, None, None, in_full)?, project))
        };
        let (repository, surveyed) = rayon::join(|| Repository::read(home, &within), analysis);
        let (read, project) = match surveyed {
            Err(error)
                if python.is_dir()
                    && matches!(
                        error.downcast_ref(),
                        Some(pyrity_planner::Error::NoPython { .. })
                    ) =>
            {
                (Python::default(), empty(home))
            }
            surveyed => surveyed?,
        };
        Ok(Self { within, ..Self::new(adjust(repository), project, read, wishes)? })
    }

    fn new(
        repository: Repository,
        project: Project,
        python: Python,
        wishes: &Wishes,
    ) -> Result<Self> {
        let decisions = Decisions::read(&project.folder)?;
        Ok(Self {
            plan: compose(repository, &project, &python.summary, &decisions, wishes),
            root: project.root(),
            project,
            python,
            decisions,
            work: None,
            within: String::new(),
            wishes: wishes.clone(),
        })
    }

    /// Plans again, after a decision or a change to the config in memory.
    pub fn refresh(&mut self) {
        let repository = Repository::read(&self.project.folder, &self.within);
        self.plan =
            compose(repository, &self.project, &self.python.summary, &self.decisions, &self.wishes);
    }

    /// Gives the plan, and notes it as the one that `approve` and `scaffold` mean.
    pub(super) fn shown(self, wishes: &Wishes) -> Plan {
        if let Some(work) = &self.work {
            work.remember(SHOWN, Hash::of_json(&self.project.config.plan), wishes);
        }
        // The process is about to end, and freeing takes as long as printing the plan.
        std::mem::forget(self.python);
        self.plan
    }

    /// The Python of a plan that has steps.
    pub fn migration(&self) -> Result<Source<'_>> {
        match self.python.analysis.as_ref().filter(|_| !self.plan.phases.is_empty()) {
            Some(analysis) => Ok(Source {
                root: &self.root,
                inspection: &analysis.inspection,
                manifest: &analysis.manifest,
            }),
            None => bail!(
                "this is a {} plan with no Python to port; `pyrity plan` shows why",
                self.plan.change_mode
            ),
        }
    }

    /// That Python, with what the corpus of this index has learned of it.
    pub fn legacy<'a>(&'a self, index: Option<&'a Index>) -> Result<Legacy<'a>> {
        let store = self.project.store();
        let corpus = index.map(|index| (&store, index));
        Ok(Legacy::read(&self.plan, &self.project.folder, self.migration()?, corpus)?)
    }
}

/// The plan of a temporary clone, if a URL or a ref asks for one. A config in it is not read: its
/// paths could lead anywhere on this machine.
pub(super) fn fetched(
    context: &Context,
    location: Option<&str>,
    reference: Option<&str>,
    wishes: &Wishes,
) -> Result<Option<Plan>> {
    let url = location.filter(|location| Remote::is_url(location));
    let remote = match (url, reference) {
        (Some(url), _) => Remote::new(url, std::env::var(TOKEN_VARIABLE).ok().as_deref()),
        (None, Some(_)) => Remote::new(absolute(location.unwrap_or(".").as_ref())?.as_str(), None),
        (None, None) => return Ok(None),
    };
    let _step = context.console.step("Cloning", None);
    let named = url.map(|_| &remote);
    let fetched = interrupt::gently(|stop| {
        let fetched = migration::fetch(&remote, reference, Caps::default(), stop);
        (!stop.load(Ordering::SeqCst)).then_some(fetched)
    });
    // By now an interrupted clone has removed its folder.
    let fetched = fetched.unwrap_or_else(|| std::process::exit(130));
    Ok(Some(match fetched {
        Ok(checkout) => {
            let root = absolute(&checkout.root)?;
            let adjust = |repository: Repository| repository.cloned(named, reference, &checkout);
            Planned::unconfigured(&root, &root, String::new(), wishes, false, adjust)?.plan
        }
        Err(error) => {
            let repository = Repository::unreachable(named, reference, error.to_string());
            compose(
                repository,
                &empty("".as_ref()),
                &PlanSummary::default(),
                &Decisions::default(),
                wishes,
            )
        }
    }))
}

pub(super) fn of_analysis(
    project: &Project,
    analysis: &SourceAnalysis,
    decisions: &Decisions,
) -> Plan {
    compose(
        Repository::read(&project.folder, ""),
        project,
        &PlanSummary::of(analysis),
        decisions,
        &Wishes::default(),
    )
}

fn compose(
    repository: Repository,
    project: &Project,
    summary: &PlanSummary,
    decisions: &Decisions,
    wishes: &Wishes,
) -> Plan {
    let config = &project.config;
    let mut settings = config.plan.clone();
    settings.goal = wishes.goal.clone().or(settings.goal);
    settings.parallel = wishes.parallel.unwrap_or(settings.parallel);
    settings.waive.extend(wishes.waive.iter().cloned());
    decisions.carry_over(&mut settings);
    let has_port = config.port.krate.is_some()
        || config.port.extension.is_some()
        || config.port.command.is_some();
    let folder = project
        .crate_folder()
        .map(|folder| ConfiguredPort::Crate(relative(&folder, &project.folder).into()));
    let request = Request {
        renames: summary.renames.iter().map(|(name, path)| (&**name, &**path)).collect(),
        settings: &settings,
        root: &project.root(),
        python: &summary.python,
        port: folder.or(has_port.then_some(ConfiguredPort::Other)),
        threshold: config.gate.threshold,
        retired: &summary.retired,
        // Reading the source has refused a wrong table.
        programs: programs::chosen(project, summary.python.modules(), || {
            Ok(programs::local_targets(project))
        })
        .unwrap_or_default(),
        decisions,
    };
    let mut plan = migration::plan(repository, &request);
    if let Some(approved) = decisions.demands(&plan.approval) {
        // The digest covers which modules are in scope, so an `include` of whole ones adds nothing.
        let mut config = config.clone();
        if config.source.include.iter().all(|name| plan.modules.iter().any(|it| it.name == *name)) {
            config.source.include.clear();
        }
        // Retiring a ported module is part of the planned work.
        config.source.retired.clear();
        let loosened = match serde_json::from_value(approved.clone()) {
            Ok(approved) => config.demands().loosened_since(&approved),
            Err(_) => vec!["what was approved cannot be read".into()],
        };
        plan.void_approval(loosened.iter().map(|what| format!("the config is looser ({what})")));
    }
    plan
}

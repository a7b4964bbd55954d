//! Which programs are in scope, and which Python functions are judged only through them.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use camino::Utf8Path;
use pyrity_corpora::program::{Launch, Program};
use pyrity_corpora::{Api, Coverage, Kind};
use pyrity_differ::{PortSource, Settings, Targets, binary_for, counterparts};
use pyrity_planner::{Definition, Inspection, Offered, SourceModule, offered};
use pyrity_verdict::Condition;

use super::analysis::located;
use crate::config::no_match;
use crate::project::{Project, relative};

/// By name, those of the config; or else those that the project offers and the port has a binary
/// for. The `targets` are `None` where there is no port yet, and are only asked for if need be.
pub fn chosen(
    project: &Project,
    modules: &[SourceModule],
    targets: impl FnOnce() -> Result<Option<Targets>>,
) -> Result<BTreeMap<String, Launch>> {
    let config = &project.config;
    let offered = offered(&project.root(), modules);
    let mut chosen = BTreeMap::new();
    for (name, table) in config.programs() {
        let launch = match (table.python.as_deref(), offered.get(name)) {
            (Some(python), _) if config.service.contains_key(name) => {
                let (module, application) = python.split_once(':').unwrap_or_default();
                Launch::Application(module.trim().into(), application.trim().into())
            }
            (Some(python), _) => match Launch::parse(python) {
                Launch::Script(path) => Launch::Script(from_the_root(project, path.as_ref())),
                launch => launch,
            },
            (None, Some(offered)) => offered.launch.clone(),
            (None, None) if config.source.retired.contains(name) => continue,
            (None, None) => {
                let cause = no_match(name, "script of the project", offered.keys());
                return Err(project.text.error(
                    &["program", name],
                    format!("this program needs a `python`, since {cause}"),
                ));
            }
        };
        chosen.insert(name.clone(), launch);
    }
    // The script of a service only starts its server.
    let is_open = config.program.is_none()
        && config.service.is_empty()
        && config.port.extension.is_none()
        && config.port.command.is_none();
    Ok(if is_open && !offered.is_empty() { paired(offered, targets()?) } else { chosen })
}

fn paired(
    mut offered: BTreeMap<String, Offered>,
    targets: Option<Targets>,
) -> BTreeMap<String, Launch> {
    match targets {
        None => offered.retain(|_, it| it.is_sure),
        Some(Targets { binaries, has_library }) => {
            // Where several could stand against the only binary, the one of its name does.
            let is_named = |name: &str| {
                binaries.iter().any(|it| it.replace('_', "-") == name.replace('_', "-"))
            };
            let has_namesake = offered.keys().any(|name| is_named(name));
            let is_paired = |name: &str| {
                if has_namesake { is_named(name) } else { binary_for(name, &binaries).is_some() }
            };
            offered.retain(|name, it| is_paired(name) && (it.is_sure || !has_library));
        }
    }
    offered.into_iter().map(|(name, it)| (name, it.launch)).collect()
}

/// A script is named from the config's folder, or else from the source root.
fn from_the_root(project: &Project, script: &Utf8Path) -> String {
    let (file, root) = (project.path(script), project.root());
    if file.is_file() {
        relative(&file, &root).into()
    } else {
        script.as_str().trim_start_matches("./").into()
    }
}

/// What the crate has, if it is there and cargo need not be asked.
pub fn local_targets(project: &Project) -> Option<Targets> {
    let folder = project.crate_folder().filter(|folder| folder.join("Cargo.toml").is_file());
    folder.map(|folder| Targets::in_folder(&folder))
}

/// `None` where the config names no crate, or one that is yet to be written.
pub(super) fn targets(project: &Project, port: Option<&Settings>) -> Result<Option<Targets>> {
    match port {
        Some(port) if matches!(port.source, PortSource::Dependency(_)) => {
            Ok(Some(Targets::of(port)?))
        }
        Some(port) if port.source == PortSource::Nothing => Ok(Some(Targets::default())),
        _ => Ok(local_targets(project)),
    }
}

/// A program of the `earlier` corpus whose file is gone is left to the checks for retired modules.
pub(super) fn add(
    project: &Project,
    inspection: &mut Inspection,
    chosen: BTreeMap<String, Launch>,
    earlier: &Api,
) -> Result<()> {
    let settings = project.planner_settings(None);
    for (name, launch) in chosen {
        let start = earlier.functions.get(&Program::start(&name));
        let is_gone = start.is_some_and(|start| !settings.root.join(&start.path).exists());
        match inspection.add_program(
            &settings,
            &name,
            launch,
            project.config.service.get(&name).map(|it| it.service()),
        ) {
            Err(_) if is_gone => {}
            added => added.map_err(|error| located(project, error))?,
        }
    }
    Ok(())
}

/// Without `include`, a function behind a program stays in scope only if the port has a counterpart,
/// or had one for the `earlier` corpus. So an edit that breaks the port takes nothing out of it.
pub(super) fn narrow(
    project: &Project,
    inspection: &mut Inspection,
    port: Option<&Settings>,
    earlier: &Api,
) -> Result<bool> {
    let is_open = !inspection.api.programs.is_empty() && project.config.source.include.is_empty();
    let Some(port) = port.filter(|_| is_open) else { return Ok(false) };
    let Some(Targets { has_library, .. }) = targets(project, Some(port))? else { return Ok(false) };
    let mut ported = BTreeSet::new();
    if has_library {
        ported = counterparts(port, &inspection.api.without_programs())?.unwrap_or_default();
        ported
            .extend(earlier.functions.values().filter(|it| it.in_scope).map(|it| it.name.clone()));
    }
    inspection.judge_through_programs(&ported, has_library);
    Ok(true)
}

/// Says how many functions only a program's runs judge, and which of them none has entered.
pub(super) fn condition(
    api: &Api,
    modules: &[SourceModule],
    program: &str,
    coverage: &BTreeMap<String, Coverage>,
) -> Option<Condition> {
    let rows = api.functions_of(program).filter(|it| it.kind == Kind::Run);
    let (mut known, mut reached) = (BTreeSet::new(), BTreeSet::new());
    for Coverage { points, routes } in rows.filter_map(|row| coverage.get(&row.name)) {
        known.extend(points.iter().map(|point| (&point.path, point.line)));
        let passed =
            routes.iter().flat_map(|route| &route.points).filter_map(|&at| points.get(at as usize));
        reached.extend(passed.map(|point| (&point.path, point.line)));
    }
    let (files, mut all, mut unreached) =
        (api.files_behind(&Program::start(program)), 0, Vec::new());
    for module in modules.iter().filter(|module| files.contains(module.path.as_str())) {
        for Definition { name, line, last_line, .. } in &module.definitions {
            let is_class =
                module.definitions.iter().any(|it| it.name.starts_with(&format!("{name}.")));
            let has_some = |points: &BTreeSet<_>| {
                points.range((&module.path, *line)..=(&module.path, *last_line)).next().is_some()
            };
            if !is_class
                && has_some(&known)
                && !api.functions.get(name).is_some_and(|it| it.in_scope)
            {
                all += 1;
                unreached.extend((!has_some(&reached)).then_some(name.as_str()));
            }
        }
    }
    (all > 0).then(|| Condition::behind_a_program(program, all, &unreached))
}

//! Draws the report from the evidence.

use std::collections::BTreeMap;

use pyrity_corpora::{Binding, Reason, World, short_name};

use crate::evidence::{FunctionEvidence, ModuleEvidence, Subject};
use crate::gaps::is_about_binding;
use crate::strength::Reach;
use crate::tally::FunctionTotals;
use crate::{
    Assurance, Condition, Counts, Evidence, FORMAT, FunctionReport, Gate, ModuleReport,
    NEVER_COMPARED, NotRun, Part, Provenance, Report, RunFacts, Share, Status, Strength, Tally,
    Terms, Tolerance, ToleranceReport, WaiverReport, claim, conditions, counted, gate,
};

pub fn conclude(tally: Tally, run: RunFacts<'_>) -> Report {
    let mut evidence = Evidence::gather(tally, &run);
    keep_chosen(&mut evidence, &run.part);
    report(evidence, run.part, run.provenance)
}

/// The vectors of the chosen functions call others too, but too few to judge those by.
fn keep_chosen(evidence: &mut Evidence, part: &Part) {
    evidence.critical.retain(|critical| part.has_function(&critical.function));
    for (_, module) in evidence.modules.iter_mut().filter(|(name, _)| !part.has_all_of(name)) {
        module.functions.retain(|name, _| part.has_function(name));
        // What a subcommand or a route does not reach may be the code of one that was not chosen.
        let commands = module.functions.values_mut().filter(|it| it.subject != Subject::Function);
        commands.for_each(|command| command.reach = None);
    }
}

pub(crate) fn report(evidence: Evidence, part: Part, provenance: Provenance) -> Report {
    let kept = part.shard.map(|_| Box::new(evidence.clone()));
    let Evidence { modules, imports, terms, waivers, critical, mut extras, conditions: local } =
        evidence;
    let has_commands =
        modules.values().flat_map(|it| it.functions.values()).any(|it| it.uses_stderr);
    let mut draft = ReportDraft {
        terms: &terms,
        imports: &imports,
        part: &part,
        sharded: kept.is_some(),
        not_run: Vec::new(),
        uses: BTreeMap::new(),
        conditions: local,
        reach: Reach::default(),
    };
    let modules: Vec<_> =
        modules.into_iter().filter_map(|(name, module)| draft.module(name, module)).collect();
    let ReportDraft { not_run, uses, reach, conditions: local, .. } = draft;
    let counts: Counts = modules.iter().map(|module| module.counts).sum();
    let waivers = waivers.into_iter().enumerate().map(|(index, waiver)| WaiverReport {
        vectors: uses.get(&index).copied().unwrap_or(0),
        expired: waiver.is_expired(provenance.date),
        waiver,
    });
    gate::add_mutants_lane(&mut extras, &terms.gate);
    let mut report = Report {
        format: FORMAT,
        status: counts.status(),
        parity_ratio: counts.parity_ratio(),
        claim: String::new(),
        assurance: Assurance {
            level: "VAL-2".into(),
            achieved: counts.status() == Status::Matched && part.is_whole(),
        },
        part: Some(part).filter(|part| !part.is_whole()),
        gate: Gate::default(),
        conditions: [conditions::list(&terms, &modules), local].concat(),
        never_compared: never_compared(&terms, has_commands),
        counts,
        strength: strength(modules.iter().flat_map(|module| &module.functions), &reach),
        not_run,
        modules,
        imports,
        waivers: waivers.collect(),
        critical,
        extras,
        terms,
        provenance,
        evidence: kept,
    };
    report.gate = Gate::new(gate::failures(&report), None);
    report.claim = claim::claim(&report);
    report
}

/// What the modules add to the report besides themselves.
struct ReportDraft<'a> {
    terms: &'a Terms,
    imports: &'a BTreeMap<String, Vec<String>>,
    part: &'a Part,
    /// A shard cannot tell that a function has no vectors, or none that return.
    sharded: bool,
    not_run: Vec<NotRun>,
    uses: BTreeMap<usize, u64>,
    conditions: Vec<Condition>,
    reach: Reach,
}

impl ReportDraft<'_> {
    fn module(&mut self, name: String, module: ModuleEvidence) -> Option<ModuleReport> {
        let ModuleEvidence { path, fault, import_error, dropped, waivers, functions: mut evidence } =
            module;
        let import_error = import_error.map(|error| format!("the module does not import: {error}"));
        evidence.retain(|_, function| !self.sharded || function.seen.counts != Counts::default());
        let mut shared = Reach::default();
        let succeeding = evidence.values().filter(|function| function.seen.returned > 0);
        succeeding.flat_map(|function| &function.reach).for_each(|part| shared.merge(part));
        for function in evidence.values_mut().filter(|it| it.subject != Subject::Function) {
            function.reach.iter_mut().for_each(|own| own.leave_to_others(&shared));
        }
        // The vector that sets a variable or a file for a route may be cut short by another route's divergence. That
        // says enough until it is mended.
        if evidence.values().any(|it| it.subject == Subject::Command && it.seen.counts.diverged > 0)
        {
            let is_of_the_start = |part: &str| {
                part.starts_with('$') || part.starts_with(&World::file_part("", false))
            };
            let shadowed = evidence.values_mut().filter(|it| it.seen.shadowed);
            shadowed.for_each(|it| it.optional.retain(|name| !is_of_the_start(name)));
        }
        crate::limits::doubt_unreached(&mut evidence);
        evidence.values_mut().for_each(|function| self.complete(function, import_error.as_deref()));
        let blamed = evidence.values().any(|function| function.seen.gaps.has(Reason::Environment));
        let fault = fault.or(import_error.filter(|_| !blamed && !self.sharded));
        let mut local = FunctionTotals::default();
        if let Some(fault) = &fault {
            local.count_one(Reason::Environment, fault, &waivers);
        } else if evidence.is_empty() {
            return None;
        }
        let mut reach = Reach::default();
        let mut not_run: Vec<_> = local.gaps.entries(&name, None).collect();
        self.count_uses(&local);
        for (function, evidence) in &evidence {
            not_run.extend(evidence.seen.gaps.entries(&name, Some(function)));
            evidence.reach.iter().for_each(|part| reach.merge(part));
            self.count_uses(&evidence.seen);
            self.conditions.extend(evidence.seen.variety.fresh.iter().map(|what| {
                Condition::new(
                    function,
                    "fresh",
                    format!("{what} is new on every run, and is compared by its shape"),
                )
            }));
            self.conditions.extend(evidence.seen.variety.was_cut.then(|| Condition::cut(function)));
        }
        let functions: Vec<_> =
            evidence.into_iter().map(|(name, function)| self.function(name, function)).collect();
        let counts: Counts =
            functions.iter().map(|function| function.counts).chain([local.counts]).sum();
        let chosen = (!self.part.has_all_of(&name)).then(|| match functions.as_slice() {
            [function] => format!("only {}", short_name(&function.name)),
            functions => format!("only {} of its functions", functions.len()),
        });
        let notes = chosen.into_iter().chain(self.note(&name, counts, &not_run));
        let note = notes.reduce(|first, second| format!("{first}; {second}"));
        // An entry for the whole module would speak for functions that were not judged.
        let not_run = if self.part.has_all_of(&name) { collapse(not_run, counts) } else { not_run };
        self.not_run.extend(not_run);
        self.reach.merge(&reach);
        Some(ModuleReport {
            status: counts.status(),
            parity_ratio: counts.parity_ratio(),
            counts,
            path,
            fault,
            note,
            threshold: self.terms.threshold(&name),
            strength: strength(functions.iter(), &reach),
            dropped,
            functions,
            name,
        })
    }

    /// Gives a function that has no vector, or none that returns, the one that says so.
    fn complete(&self, function: &mut FunctionEvidence, import_error: Option<&str>) {
        let FunctionEvidence { binding, waivers, seen, subject, .. } = function;
        if let Binding::NotRun { reason, detail, .. } = binding {
            seen.gaps.blame(*reason, detail);
        }
        let (reason, detail) = match (seen.counts.total, import_error, &*binding) {
            _ if self.sharded => return,
            (0, Some(error), _) => (Reason::Environment, error),
            (0, _, Binding::NotRun { reason, detail, .. }) => (*reason, detail.as_str()),
            (0, ..) if seen.shadowed => {
                (Reason::NoInputs, "each of its calls follows a divergence")
            }
            (0, ..) if seen.counts.outside > 0 => {
                (Reason::NoInputs, "each of its inputs is outside the domain")
            }
            (0, ..) => (Reason::NoInputs, "no input was found or could be generated"),
            _ if *subject == Subject::Group => return,
            (_, _, Binding::Bound { .. })
                if seen.returned == 0 && seen.raised && *subject == Subject::Command =>
            {
                // Refusals alone are no evidence at all, since a port that refuses everything matches them.
                let detail = "the Python never succeeded";
                if seen.counts.matched > 0 {
                    function.reach = None;
                    return seen.unmatch(Reason::OnlyErrors, detail, waivers);
                }
                (Reason::OnlyErrors, detail)
            }
            (_, _, Binding::Bound { .. }) if seen.returned == 0 && seen.raised => {
                (Reason::OnlyErrors, "the Python raised on every input")
            }
            _ => return doubt_matches(function),
        };
        seen.count_one(reason, detail, waivers);
    }

    fn count_uses(&mut self, seen: &FunctionTotals) {
        for (&index, &vectors) in &seen.waivers {
            let uses = self.uses.entry(index).or_default();
            *uses = uses.saturating_add(vectors);
        }
    }

    fn function(&self, name: String, function: FunctionEvidence) -> FunctionReport {
        let FunctionEvidence { at, binding, reach, seen, .. } = function;
        let (target, port_at, candidates) = match binding {
            Binding::Bound { target, location } => (Some(target), location, Vec::new()),
            Binding::NotRun { candidates, .. } => (None, None, candidates),
        };
        let compare = &self.terms.of(&name).compare;
        let tolerances = seen.slack.iter().map(|(path, largest)| ToleranceReport {
            path: path.as_ref().map(ToString::to_string),
            allowed: compare.tolerance(path.as_ref().and_then(|path| compare.paths.get(path))),
            largest: *largest,
            float32: false,
        });
        let tolerances = tolerances.chain(seen.single_slack.map(|largest| ToleranceReport {
            path: None,
            allowed: Tolerance::SINGLE,
            largest,
            float32: true,
        }));
        FunctionReport {
            status: seen.counts.status(),
            counts: seen.counts,
            returned: seen.returned,
            findings: seen.groups.findings(false, &at, port_at.as_ref()),
            waived_findings: seen.groups.findings(true, &at, port_at.as_ref()),
            legacy_at: at,
            target,
            port_at,
            candidates,
            coverage: reach.as_ref().map(Reach::report),
            tolerances: tolerances.collect(),
            error_pairs: seen.error_pairs.into_iter().collect(),
            narrowed: seen.narrowed,
            ledger: seen.ledger,
            name,
        }
    }

    /// The commonest reason for a module's missing evidence.
    fn note(&self, module: &str, counts: Counts, not_run: &[NotRun]) -> Option<String> {
        let mut vectors = BTreeMap::from([("the Python's answers vary", counts.quarantined)]);
        for entry in not_run {
            let sum = vectors.entry(crate::ReasonText::of(entry.reason).gist).or_default();
            *sum = sum.saturating_add(entry.vectors);
        }
        let (gist, _) = vectors
            .into_iter()
            .filter(|(_, vectors)| *vectors > 0)
            .max_by_key(|(_, vectors)| *vectors)?;
        let importers = || {
            self.imports
                .values()
                .filter(|imports| imports.iter().any(|name| name == module))
                .count() as u64
        };
        Some(match (counts.status() == Status::NotRun).then(importers) {
            None | Some(0) => gist.to_owned(),
            Some(1) => format!("{gist}; 1 module imports it"),
            Some(importers) => format!("{gist}; {} import it", counted(importers, "module")),
        })
    }
}

/// Keeps a function from being `matched` on vectors that a wrong port would match too.
fn doubt_matches(function: &mut FunctionEvidence) {
    let FunctionEvidence { waivers, seen, reach, optional, lost_names, doubts, .. } = function;
    if seen.counts.matched == 0 || seen.counts.diverged > 0 {
        return;
    }
    if seen.variety.has_one_outcome() && !seen.raised && !seen.variety.unseen.is_empty() {
        let work = Vec::from_iter(seen.variety.unseen.iter().map(String::as_str)).join(" and ");
        *reach = None;
        return seen.unmatch(
            Reason::Unobserved,
            &format!("it always gives the same, and otherwise only {work}"),
            waivers,
        );
    }
    for name in lost_names {
        let detail =
            format!("`{name}`: the extension does not take it by that name; rename its parameter");
        seen.count_one(Reason::Narrowed, &detail, waivers);
    }
    // Any other gap already says that something is missing, and may be the cause of these.
    if seen.counts.not_run + seen.counts.quarantined > 0 {
        return;
    }
    doubts.iter().for_each(|detail| seen.count_one(Reason::NoInputs, detail, waivers));
    for name in seen.variety.unset(optional) {
        seen.count_one(Reason::NoInputs, &format!("no vector sets `{name}`"), waivers);
    }
    let [lines, branches] =
        [Reach::lines, Reach::branches].map(|of| reach.as_ref().map(of).unwrap_or_default());
    let (share, unit) = match lines.reached == lines.total && seen.variety.has_one_answer() {
        true => (branches, "branches"),
        false => (lines, "lines"),
    };
    if seen.variety.has_one_outcome()
        && share.reached < share.total
        && seen.counts.matched == seen.counts.total
    {
        let detail = format!(
            "every call that returns gives the same, and only {share} {unit} are reached, so a stub would pass too"
        );
        seen.count_one(Reason::NoInputs, &detail, waivers);
    }
}

/// One entry stands for a module in which nothing was run, all for one reason.
fn collapse(entries: Vec<NotRun>, counts: Counts) -> Vec<NotRun> {
    let Some(first) = entries
        .first()
        .filter(|first| is_about_binding(first.reason) || first.reason == Reason::Environment)
    else {
        return entries;
    };
    let same_detail = entries.iter().all(|entry| entry.detail == first.detail);
    let alike =
        entries.iter().all(|entry| (entry.reason, entry.waived) == (first.reason, first.waived));
    let vectors = entries.iter().fold(0, |sum: u64, entry| sum.saturating_add(entry.vectors));
    if !alike
        || vectors != counts.total
        || !(same_detail || first.reason == Reason::Unbound)
        || (entries.len() == 1 && first.reason != Reason::Unbound)
    {
        return entries;
    }
    let detail = if same_detail {
        first.detail.clone()
    } else {
        "the port has none of its functions".into()
    };
    vec![NotRun { function: None, detail, vectors, call: None, ..first.clone() }]
}

fn strength<'a>(functions: impl Iterator<Item = &'a FunctionReport>, reach: &Reach) -> Strength {
    let api = functions.fold(Share::default(), |api, function| {
        let compared = function.counts.matched > 0
            || function.counts.diverged > 0
            || !function.waived_findings.is_empty();
        Share { reached: api.reached + u64::from(compared), total: api.total + 1 }
    });
    Strength { api, lines: reach.lines(), branches: reach.branches() }
}

fn never_compared(terms: &Terms, has_commands: bool) -> Vec<String> {
    let asked = &terms.default.compare;
    let stderr = asked.stderr.is_some_and(|how| how != pyrity_corpora::Stderr::Ignore);
    let is_compared =
        [stderr, false, asked.messages == Some(true), false, asked.dict_order == Some(true)];
    NEVER_COMPARED
        .into_iter()
        .zip(is_compared)
        .filter(|(_, is_compared)| !is_compared)
        .map(|(name, _)| {
            if name == "stderr" && has_commands {
                "the words on stderr".into()
            } else {
                name.into()
            }
        })
        .collect()
}

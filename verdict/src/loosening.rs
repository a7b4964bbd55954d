//! Finds where a config asks less of the port than an earlier one did.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::{FloatDomain, Hash, NameGlob, TextDomain};
use serde::{Deserialize, Serialize};

use crate::{
    Compare, EffectsPolicy, Failure, FailureKind, FunctionRules, GateSettings, Part, Report, Terms,
    Waiver,
};

/// What a config asks of the port, in a form that can be committed: each text that may hold a value
/// is replaced by its hash. It needs no source, so the keys of its terms may be globs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Demands {
    terms: Terms,
    waivers: Vec<Waiver>,
    /// Each with the name of its table.
    critical: BTreeSet<(String, String)>,
}

impl Demands {
    /// The rules under each key of `terms` are complete, with those of every glob that covers it.
    pub fn new(
        mut terms: Terms,
        mut waivers: Vec<Waiver>,
        mut critical: Vec<(String, String)>,
    ) -> Self {
        let of_rules = terms.functions.values_mut().flat_map(|rules| {
            let texts = [&mut rules.requires, &mut rules.observe, &mut rules.fixed];
            texts.into_iter().flatten().chain(rules.types.values_mut())
        });
        let of_rules = of_rules.chain(terms.types.values_mut().flat_map(BTreeMap::values_mut));
        let of_waivers = waivers.iter_mut().flat_map(|waiver| {
            waiver.reason.clear();
            [&mut waiver.call, &mut waiver.when].into_iter().flatten()
        });
        for text in of_rules.chain(of_waivers).chain(critical.iter_mut().map(|(_, call)| call)) {
            *text = Hash::of(text.as_bytes()).short();
        }
        Self { terms, waivers, critical: critical.into_iter().collect() }
    }

    /// A phrase for each way in which less is asked than before.
    pub fn loosened_since(&self, earlier: &Self) -> Vec<String> {
        let (now, before) = (&self.terms, &earlier.terms);
        let mut found = scope(now, before);
        // Without a corpus to show what has gone, these count as soon as they may narrow it.
        let dropped = before.include.iter().filter(|glob| !now.include.contains(glob));
        let dropped = dropped.filter(|_| !now.include.is_empty());
        found.extend(dropped.map(|glob| (glob.clone(), "it is no longer included".into())));
        found.extend(gate(&now.gate, &before.gate));
        let modules: BTreeSet<_> = now.thresholds.keys().chain(before.thresholds.keys()).collect();
        let threshold = |terms: &Terms, name| {
            *closest(&terms.thresholds, name).unwrap_or(&terms.gate.threshold)
        };
        let lowered =
            modules.into_iter().filter(|name| threshold(now, name) < threshold(before, name));
        found.extend(lowered.map(|name| (name.clone(), "its threshold is lower".into())));
        let everywhere = rules(&now.default, &with_exact_errors(&before.default, &now.default));
        for name in BTreeSet::from_iter(now.functions.keys().chain(before.functions.keys())) {
            let [now, before] =
                [now, before].map(|it| closest(&it.functions, name).unwrap_or(&it.default));
            let mut own = rules(now, &with_exact_errors(before, now));
            own.retain(|what| !everywhere.contains(what));
            if now.types.iter().any(|(param, ty)| before.types.get(param) != Some(ty)) {
                own.push("`types` is new or changed".into());
            }
            found.extend(own.into_iter().map(|what| (name.clone(), what)));
        }
        found.extend(everywhere.into_iter().map(|what| (String::new(), what)));
        found.extend(waivers(self.waivers.iter(), earlier.waivers.iter()));
        let gone = earlier.critical.difference(&self.critical);
        found.extend(gone.map(|(name, _)| (name.clone(), "a call is no longer critical".into())));
        found.dedup();
        let phrase = |(name, what): (String, String)| match name.is_empty() {
            true => what,
            false => format!("{name}: {what}"),
        };
        found.into_iter().map(phrase).collect()
    }
}

/// The earlier rules, with each new line of `[errors]` that gives a class one variant to itself, as
/// `scaffold` writes them. No line for that class could ask more.
fn with_exact_errors(before: &FunctionRules, now: &FunctionRules) -> FunctionRules {
    let uses = |entry| now.errors.values().flatten().filter(|other| *other == entry).count();
    let mut rules = before.clone();
    for (class, entries) in &now.errors {
        if matches!(entries.as_slice(), [entry] if entry.contains("::") && uses(entry) == 1) {
            rules.errors.entry(class.clone()).or_insert(entries.clone());
        }
    }
    rules
}

/// The value under a name, or else under the most specific glob that matches it.
fn closest<'a, T>(by_pattern: &'a BTreeMap<String, T>, name: &str) -> Option<&'a T> {
    let globs =
        by_pattern.iter().filter_map(|(key, value)| Some((NameGlob::new(key).ok()?, value)));
    let matching = || globs.filter(|(glob, _)| glob.matches(name));
    by_pattern.get(name).or_else(|| Some(matching().max_by_key(|(glob, _)| glob.specificity())?.1))
}

/// The failures of a ratchet.
pub(crate) fn loosened(report: &Report, baseline: &Report, part: &Part) -> Vec<Failure> {
    let (now, before) = (&report.terms, &baseline.terms);
    let mut found = scope(now, before);
    found.extend(gate(&now.gate, &before.gate));
    let lowered = baseline.modules.iter().map(|module| &module.name).filter(|name| {
        now.gate.threshold >= before.gate.threshold && now.threshold(name) < before.threshold(name)
    });
    found.extend(lowered.map(|name| (name.clone(), "its threshold is lower".to_owned())));
    let everywhere = rules(&now.default, &before.default);
    let in_part = baseline.modules.iter().filter(|module| part.has_module(&module.name));
    for function in in_part.flat_map(|module| &module.functions) {
        let of_function = rules(now.of(&function.name), before.of(&function.name));
        found.extend(
            of_function
                .into_iter()
                .filter(|what| !everywhere.contains(what))
                .map(|what| (function.name.clone(), what)),
        );
    }
    found.extend(everywhere.into_iter().map(|what| (String::new(), what)));
    let [new, old] = [report, baseline].map(|it| it.waivers.iter().map(|entry| &entry.waiver));
    found.extend(waivers(new, old));
    let functions: BTreeSet<_> = report.functions().map(|function| &function.name).collect();
    for old in baseline.critical.iter().filter(|old| functions.contains(&old.function)) {
        if !report
            .critical
            .iter()
            .any(|new| (&new.function, &new.call) == (&old.function, &old.call))
        {
            found.push((old.function.clone(), format!("{} is no longer critical", old.call)));
        }
    }
    let failure = |(name, what): (String, String)| {
        let place = if name.is_empty() { String::new() } else { format!(" for {name}") };
        Failure::new(
            FailureKind::Loosened,
            &name,
            format!("the config is looser than the baseline's{place}: {what}"),
        )
    };
    found.into_iter().map(failure).collect()
}

/// A changed `include` shows in the functions that it drops.
fn scope(now: &Terms, before: &Terms) -> Vec<(String, String)> {
    let lists = [
        (&now.exclude, &before.exclude, "it is excluded"),
        (&now.retired, &before.retired, "it is retired"),
    ];
    let added = lists.into_iter().flat_map(|(now, before, what)| {
        now.iter()
            .filter(|glob| !before.contains(glob))
            .map(move |glob| (glob.clone(), what.to_owned()))
    });
    let first_include = now.include.first().filter(|_| before.include.is_empty());
    let is_new = |(class, keys): &(&String, &BTreeMap<String, String>)| {
        keys.iter()
            .any(|(key, text)| before.types.get(*class).and_then(|it| it.get(key)) != Some(text))
    };
    let adapted = now.types.iter().filter(is_new);
    added
        .chain(adapted.map(|(class, _)| (class.clone(), "its [type] is new or changed".into())))
        .chain(first_include.map(|glob| (glob.clone(), "the scope is limited by `include`".into())))
        .collect()
}

fn gate(current: &GateSettings, earlier: &GateSettings) -> Vec<(String, String)> {
    let lowered = [
        (current.threshold < earlier.threshold, "`threshold` is lower"),
        (current.overall < earlier.overall, "`overall` is lower"),
        (current.coverage < earlier.coverage, "the floor for coverage is lower"),
        (current.mutants < earlier.mutants, "the floor for mutants is lower"),
        (earlier.lanes.iter().any(|lane| !current.lanes.contains(lane)), "a lane is gone"),
        (earlier.approval && !current.approval, "approval is no longer demanded"),
    ];
    let lowered = lowered.into_iter().filter(|(holds, _)| *holds);
    lowered.map(|(_, what)| (String::new(), what.to_owned())).collect()
}

fn waivers<'a>(
    now: impl Iterator<Item = &'a Waiver>,
    before: impl Iterator<Item = &'a Waiver> + Clone,
) -> Vec<(String, String)> {
    let wider = now.filter(|new| !before.clone().any(|old| is_within(new, old)));
    wider.map(|new| (new.name.clone(), "a waiver is new, wider or longer".into())).collect()
}

fn rules(now: &FunctionRules, before: &FunctionRules) -> Vec<String> {
    let (current, earlier) = (now.domain, before.domain);
    // No expression can be shown to ask as much as another, so any new one counts.
    let is_new = |now: &Option<String>, before: &Option<String>| now.is_some() && now != before;
    let looser = [
        (earlier.generate && !current.generate, "no inputs are generated"),
        (
            current.int.min > earlier.int.min || current.int.max < earlier.int.max,
            "the domain of ints is smaller",
        ),
        (
            current.float == FloatDomain::Finite && earlier.float != current.float,
            "the domain of floats is smaller",
        ),
        (
            current.text == TextDomain::Ascii && earlier.text != current.text,
            "the domain of text is smaller",
        ),
        (now.fit_port && !before.fit_port, "`fit_port` is set"),
        (is_new(&now.requires, &before.requires), "`requires` is new or changed"),
        (is_new(&now.observe, &before.observe), "`observe` is new or changed"),
        (is_new(&now.fixed, &before.fixed), "`fixed` is new or changed"),
        (
            now.effects == EffectsPolicy::Ignore && before.effects != now.effects,
            "effects are ignored",
        ),
    ];
    let mut found: Vec<String> =
        looser.into_iter().filter(|(holds, _)| *holds).map(|(_, what)| what.into()).collect();
    found.extend(compare(&now.compare, &before.compare));
    // Without its line, a class falls to that of a base, or its wrong errors stop diverging.
    let dropped = before.errors.keys().filter(|class| !now.errors.contains_key(*class));
    found.extend(dropped.map(|class| format!("{class} is no longer mapped")));
    for (class, entries) in &now.errors {
        let known = before.errors.get(class).map_or(&[][..], Vec::as_slice);
        let any_error = known.iter().any(|entry| entry == "Err");
        let is_known = |entry: &&String| {
            known.contains(entry) || (any_error && !matches!(entry.as_str(), "None" | "panic"))
        };
        found.extend(
            entries
                .iter()
                .filter(|entry| !is_known(entry))
                .map(|entry| format!("{class} may now be {entry}")),
        );
    }
    found
}

fn compare(now: &Compare, before: &Compare) -> Vec<String> {
    let mut found = Vec::new();
    if now.tolerance(None).exceeds(before.tolerance(None)) {
        found.push(format!("the tolerance is now {}", now.tolerance(None)));
    }
    if now.unordered == Some(true) && before.unordered != Some(true) {
        found.push("the order of the result is free".into());
    }
    let strictness =
        |compare: &Compare| compare.dict_order.map_or(1, |counts| 2 * u8::from(counts));
    if strictness(now) < strictness(before) {
        found.push("the order of dicts counts in fewer places".into());
    }
    if before.messages == Some(true) && now.messages != Some(true) {
        found.push("the text of errors is no longer compared".into());
    }
    found.extend(
        now.ignore
            .iter()
            .filter(|path| !before.ignore.contains(path))
            .map(|path| format!("{path} is ignored")),
    );
    found.extend(
        now.files
            .keys()
            .filter(|glob| !before.files.contains_key(*glob))
            .map(|glob| format!("files named {glob} are compared by value")),
    );
    if now.stderr.unwrap_or_default() < before.stderr.unwrap_or_default() {
        found.push("less of stderr is compared".into());
    }
    if before.callbacks == Some(true) && now.callbacks != Some(true) {
        found.push("the calls of callables are no longer compared".into());
    }
    // One path may take over from another wherever the two overlap.
    let paths = || now.paths.keys().chain(before.paths.keys());
    let places: BTreeSet<_> =
        paths().flat_map(|path| paths().filter_map(|other| path.overlap(other))).collect();
    for place in places {
        let tolerance = now.tolerance_at(&place);
        if tolerance.exceeds(before.tolerance_at(&place)) {
            found.push(format!("the tolerance at {place} is now {tolerance}"));
        }
        let is_free =
            |compare: &Compare| compare.paths.get(&place).is_some_and(|rule| rule.unordered);
        if is_free(now) && !is_free(before) {
            found.push(format!("the order of {place} is free"));
        }
    }
    found
}

/// Whether `new` covers no more than `old`, and for no longer.
fn is_within(new: &Waiver, old: &Waiver) -> bool {
    let same_calls = (&new.call, &new.when) == (&old.call, &old.when)
        && (!new.diverged || old.diverged || old.is_selective())
        && new.leniency == old.leniency;
    let covered_all = old.diverged && !old.is_selective();
    let no_longer = old.expires.is_none_or(|last| new.expires.is_some_and(|new| new <= last));
    new.name == old.name && (same_calls || covered_all) && no_longer
}

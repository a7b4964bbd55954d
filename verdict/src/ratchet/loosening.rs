//! Finds where a config asks less of the port than the baseline's did.

use std::collections::BTreeSet;

use pyrity_corpora::{FloatDomain, TextDomain};

use crate::{
    Compare, EffectsPolicy, Failure, FailureKind, FunctionRules, Part, Report, Terms, Waiver,
};

pub(super) fn loosened(report: &Report, baseline: &Report, part: &Part) -> Vec<Failure> {
    let (now, before) = (&report.terms, &baseline.terms);
    let mut found = scope(now, before);
    found.extend(gate(now, before, baseline));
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
    for new in report.waivers.iter().map(|report| &report.waiver) {
        if !baseline.waivers.iter().any(|old| is_within(new, &old.waiver)) {
            found.push((new.name.clone(), "a waiver is new, wider or longer".into()));
        }
    }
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
    added
        .chain(first_include.map(|glob| (glob.clone(), "the scope is limited by `include`".into())))
        .collect()
}

fn gate(now: &Terms, before: &Terms, baseline: &Report) -> Vec<(String, String)> {
    let (current, earlier) = (&now.gate, &before.gate);
    let lowered = [
        (current.threshold < earlier.threshold, "`threshold` is lower"),
        (current.overall < earlier.overall, "`overall` is lower"),
        (current.coverage < earlier.coverage, "the floor for coverage is lower"),
        (current.mutants < earlier.mutants, "the floor for mutants is lower"),
        (earlier.lanes.iter().any(|lane| !current.lanes.contains(lane)), "a lane is gone"),
        (earlier.approval && !current.approval, "approval is no longer demanded"),
    ];
    let modules = baseline.modules.iter().map(|module| &module.name);
    let modules = modules.filter(|name| {
        current.threshold >= earlier.threshold && now.threshold(name) < before.threshold(name)
    });
    let run = lowered
        .into_iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, what)| (String::new(), what.to_owned()));
    run.chain(modules.map(|name| (name.clone(), "its threshold is lower".to_owned()))).collect()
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

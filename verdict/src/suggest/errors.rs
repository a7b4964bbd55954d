//! `[errors]` entries from the pairs of failures that a run saw.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::{Reason, short_name};
use serde_json::json;

use super::{Setting, Suggestions};
use crate::errors::{Mapping, mapping};
use crate::{ErrorMap, ErrorPair, PortFailure, Report};

/// A pair of failures, with the function that it was seen in.
struct ObservedPair<'a> {
    function: &'a str,
    pair: &'a ErrorPair,
    /// The function's map, with what has been suggested so far.
    map: ErrorMap,
    /// Whether it left vectors `not_run` that no waiver covers.
    open: bool,
}

impl ObservedPair<'_> {
    fn mapping(&self, map: &ErrorMap) -> Mapping {
        mapping(map, &self.pair.raised, self.pair.port.borrowed())
    }

    fn class(&self) -> &str {
        self.pair.raised.first().map_or("", String::as_str)
    }
}

pub(super) fn suggest(report: &Report, suggestions: &mut Suggestions) {
    let unmapped = report
        .not_run
        .iter()
        .filter(|entry| entry.reason == Reason::UnmappedError && !entry.waived);
    let unmapped: BTreeSet<_> = unmapped.filter_map(|entry| entry.function.as_ref()).collect();
    let mut seen = Vec::new();
    for function in report.functions() {
        let map = &report.terms.of(&function.name).errors;
        for pair in function.error_pairs.iter().filter(|pair| !pair.raised.is_empty()) {
            let is_unmapped = mapping(map, &pair.raised, pair.port.borrowed()) == Mapping::Unmapped;
            let open = is_unmapped && !pair.waived && unmapped.contains(&function.name);
            seen.push(ObservedPair { function: &function.name, pair, map: map.clone(), open });
        }
    }
    // Bases come first, since their line may settle their subclasses too.
    let classes: BTreeSet<_> = seen
        .iter()
        .filter(|seen| seen.open)
        .map(|seen| (seen.pair.raised.len(), seen.class().to_owned()))
        .collect();
    for (_, class) in classes {
        settle(&class, &mut seen, suggestions);
    }
}

fn settle(class: &str, seen: &mut [ObservedPair<'_>], suggestions: &mut Suggestions) {
    let is_ambiguous = seen
        .iter()
        .flat_map(|seen| &seen.pair.raised)
        .any(|other| other != class && short_name(other) == short_name(class));
    let key = if is_ambiguous { class } else { short_name(class) };
    let mut wanted = wanted(class, seen);
    for (function, entries) in &mut wanted {
        if entries.len() > 1 && entries.remove("panic") {
            let text = format!(
                "where the Python raises {key}, the port panics on some inputs and not on others; the panics are left out, and will count as divergences"
            );
            suggestions.hint(function, text, []);
        }
    }
    // One function's panic is no reason to let the others panic.
    let mut shared: BTreeSet<String> = wanted.values().flatten().cloned().collect();
    if shared.len() > 1 {
        shared.remove("panic");
    }
    let with_shared = |seen: &ObservedPair<'_>| {
        let mut map = seen.map.clone();
        map.entry(key.to_owned()).or_insert_with(|| shared.iter().cloned().collect());
        map
    };
    let is_harmless = seen
        .iter()
        .all(|seen| seen.open || seen.mapping(&with_shared(seen)) == seen.mapping(&seen.map));
    if is_harmless && !shared.is_empty() {
        let functions: Vec<_> = wanted.keys().map(|function| short_name(function)).collect();
        suggestions.settings.push(Setting::new(
            &["errors", key],
            json!(shared),
            format!("seen in {}", some_of(&functions)),
        ));
        seen.iter_mut().for_each(|seen| seen.map = with_shared(seen));
        wanted.retain(|_, entries| !entries.is_subset(&shared));
    }
    for (function, entries) in wanted {
        let why = format!("what the port answers where the Python raises {key}");
        suggestions.settings.push(Setting::new(
            &["function", function, "errors", key],
            json!(entries),
            why,
        ));
        for seen in seen.iter_mut().filter(|seen| seen.function == function) {
            seen.map.insert(key.to_owned(), entries.iter().cloned().collect());
        }
    }
}

/// By function, the entries that its open pairs of this class still need.
fn wanted<'a>(class: &str, all: &[ObservedPair<'a>]) -> BTreeMap<&'a str, BTreeSet<String>> {
    let of_class = || all.iter().filter(|seen| seen.open && seen.class() == class);
    let mut wanted: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    // A line for the class hides that of its base, so it must hold every answer, not only the new.
    if of_class().any(|seen| seen.mapping(&seen.map) != Mapping::Allowed) {
        of_class()
            .for_each(|seen| _ = wanted.entry(seen.function).or_default().insert(entry(seen, all)));
    }
    wanted
}

/// The error's type where that stands for this class alone, and else its variant.
fn entry(seen: &ObservedPair<'_>, all: &[ObservedPair<'_>]) -> String {
    let exact = seen.pair.port.borrowed().entry();
    let serves_another = |ty: &str| {
        let has_type = |other: &&ObservedPair<'_>| matches!(&other.pair.port, PortFailure::Err(names) if names.iter().any(|name| name == ty));
        all.iter().filter(has_type).any(|other| other.class() != seen.class())
    };
    let ty = exact.rsplit_once("::").map(|(ty, _)| ty);
    let is_a_name = |ty: &&str| matches!(&seen.pair.port, PortFailure::Err(names) if names.iter().any(|name| name == ty));
    ty.filter(is_a_name).filter(|ty| !serves_another(ty)).unwrap_or(exact).to_owned()
}

fn some_of(names: &[&str]) -> String {
    match names.split_at_checked(3) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

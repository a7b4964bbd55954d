//! Mends the lines of `[errors]` that name what the port no longer has.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::{Hint, Setting, Suggestions};
use crate::errors::{Failing, Mapping, entries, mapping};
use crate::{ErrorMap, Report};

pub(super) fn suggest(report: &Report, suggestions: &mut Suggestions) {
    let shared = &report.terms.default.errors;
    let own = report.terms.functions.iter().flat_map(|(name, rules)| {
        let lines = rules.errors.iter().filter(|(class, list)| shared.get(*class) != Some(list));
        lines.map(move |line| (Some(name.as_str()), line))
    });
    for (function, (class, list)) in shared.iter().map(|line| (None, line)).chain(own) {
        let (gone, kept): (Vec<_>, Vec<_>) = list
            .iter()
            .map(String::as_str)
            .partition(|it| report.extras.unknown_errors.contains(*it));
        if gone.is_empty() {
            continue;
        }
        let new = new_names(report, function, class);
        let mut key = function.map_or(Vec::new(), |name| vec!["function", name]);
        key.extend(["errors", class]);
        let why = format!("the port has no {}", gone.join(", "));
        // An error that no rename explains may be the port's mistake.
        let is_sure = new.len() <= gone.len() && kept.len() + new.len() > 0;
        let mended = Vec::from_iter(kept.into_iter().chain(new));
        let setting = Setting::new(&key, json!(mended), &why);
        if is_sure {
            suggestions.settings.push(setting);
            continue;
        }
        let (advice, options) = match mended.is_empty() {
            true => ("remove the line, or name the error that stands for it", Vec::new()),
            false => ("keep those of its present errors that are right", vec![setting]),
        };
        let text = format!("for {class}, {why}; {advice}");
        suggestions.hints.push(Hint { name: function.unwrap_or("[errors]").into(), text, options });
    }
}

/// The errors that a line refused, and that no line for another class names.
fn new_names<'a>(report: &'a Report, owner: Option<&str>, class: &str) -> BTreeSet<&'a str> {
    let line = |map: &'a ErrorMap| map.get(class);
    let is_under_it = |name: &str| match owner {
        Some(owner) => owner == name,
        None => line(&report.terms.of(name).errors) == line(&report.terms.default.errors),
    };
    let mut names = BTreeMap::new();
    for function in report.functions().filter(|function| is_under_it(&function.name)) {
        let map = &report.terms.of(&function.name).errors;
        for pair in function.error_pairs.iter().filter(|pair| !pair.waived) {
            let failing = pair.port.borrowed();
            if matches!(failing, Failing::Err(_))
                && entries(map, &pair.raised).is_some_and(|(key, _)| key == class)
                && mapping(map, &pair.raised, failing) == Mapping::Refused
            {
                let is_taken =
                    map.values().flatten().any(|it| it != "Err" && failing.is_allowed_by(it));
                *names.entry(failing.entry()).or_insert(false) |= is_taken;
            }
        }
    }
    names.into_iter().filter(|(_, is_taken)| !is_taken).map(|(name, _)| name).collect()
}

//! Lists whatever narrowed the claim.

use pyrity_corpora::{Domain, FloatDomain, TextDomain};

use crate::{Condition, Effects, FunctionRules, ModuleReport, Terms, Tolerance, ToleranceReport};

/// The name of a condition that holds for every function.
const ALL: &str = "*";

pub(crate) fn list(terms: &Terms, modules: &[ModuleReport]) -> Vec<Condition> {
    let scope = [
        ("include", &terms.include, "only what matches is in scope"),
        ("exclude", &terms.exclude, "what matches is out of scope"),
        ("retired", &terms.retired, "the Python is deleted, and its corpus is the reference"),
    ];
    let mut conditions = Vec::new();
    let mut add = |name: &str, kind: &str, detail: String| {
        conditions.push(Condition { name: name.into(), kind: kind.into(), detail })
    };
    for (kind, globs, detail) in scope {
        globs.iter().for_each(|glob| add(glob, kind, detail.into()));
    }
    let functions = || modules.iter().flat_map(|module| &module.functions);
    let inheriting =
        functions().filter(|function| terms.of(&function.name).compare == terms.default.compare);
    let needed: Vec<_> = inheriting.flat_map(|function| &function.tolerances).collect();
    for (kind, detail) in narrowing(&terms.default, &FunctionRules::default(), &needed) {
        add(ALL, kind, detail);
    }
    for function in functions() {
        let Some(rules) = terms.functions.get(&function.name) else { continue };
        let needed: Vec<_> =
            function.tolerances.iter().filter(|_| rules.compare != terms.default.compare).collect();
        for (kind, detail) in narrowing(rules, &terms.default, &needed) {
            add(&function.name, kind, detail);
        }
    }
    conditions
}

/// What `rules` adds to those that it inherits. A tolerance that a match needed is always listed.
fn narrowing(
    rules: &FunctionRules,
    inherited: &FunctionRules,
    needed: &[&ToleranceReport],
) -> Vec<(&'static str, String)> {
    let mut found: Vec<_> =
        domain(rules, inherited).into_iter().map(|detail| ("domain", detail)).collect();
    let expressions =
        [("requires", &rules.requires), ("fixed", &rules.fixed), ("observe", &rules.observe)];
    found.extend(expressions.into_iter().filter_map(|(kind, text)| Some((kind, text.clone()?))));
    found.extend(rules.types.iter().map(|(param, hint)| ("types", format!("{param}: {hint}"))));
    if rules.effects == Effects::Ignore && inherited.effects != Effects::Ignore {
        found.push(("effects", "what a call writes, sends or changes is not compared".into()));
    }
    let (compare, base) = (&rules.compare, &inherited.compare);
    let tolerance = |path: Option<String>, allowed: Tolerance| {
        let mut largest = Tolerance::default();
        needed
            .iter()
            .filter(|report| report.path == path)
            .for_each(|report| largest.widen(report.largest));
        let place = path.map(|path| format!("{path}: ")).unwrap_or_default();
        (
            "tolerance",
            format!(
                "{place}{allowed}; the largest error seen is {:.1e} relative, {:.1e} absolute",
                largest.rel, largest.abs
            ),
        )
    };
    if (compare.rel, compare.abs) != (base.rel, base.abs)
        || needed.iter().any(|report| report.path.is_none())
    {
        found.push(tolerance(None, compare.tolerance(None)));
    }
    if compare.unordered == Some(true) && base.unordered != Some(true) {
        found.push(("unordered", "the items of the result may come in any order".into()));
    }
    for (path, rule) in compare.paths.iter().filter(|_| compare != base) {
        if rule.sets_tolerance() {
            found.push(tolerance(Some(path.to_string()), compare.tolerance(Some(rule))));
        }
        if rule.unordered {
            found.push(("unordered", format!("the items of {path} may come in any order")));
        }
    }
    let mapped = rules
        .errors
        .iter()
        .filter(|(class, entries)| inherited.errors.get(*class) != Some(entries));
    found.extend(mapped.map(|(class, entries)| ("errors", format!("{class} = {entries:?}"))));
    found
}

fn domain(rules: &FunctionRules, inherited: &FunctionRules) -> Vec<String> {
    let (ours, base, widest) = (rules.domain, inherited.domain, Domain::default());
    let limits = [
        (!ours.generate && base.generate, "no inputs are generated".to_owned()),
        (
            ours.int != base.int && ours.int != widest.int,
            format!("generated ints are from {} to {}", ours.int.min, ours.int.max),
        ),
        (
            ours.float != base.float && ours.float == FloatDomain::Finite,
            "generated floats are finite".into(),
        ),
        (
            ours.text != base.text && ours.text == TextDomain::Ascii,
            "generated text is ASCII".into(),
        ),
        (
            rules.fit_port && !inherited.fit_port,
            "generated ints fit the port's integer types".into(),
        ),
    ];
    limits.into_iter().filter_map(|(holds, detail)| holds.then_some(detail)).collect()
}

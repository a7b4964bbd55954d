//! What the names that a file uses add up to: hazards, exceptions raised and changes to `self`.

use std::collections::{HashMap, HashSet};

use pyrity_corpora::short_name;

use super::{Expr, Facts, Stmt, hazards};
use crate::{Hazard, HazardKind};

pub(super) struct Use<'a> {
    pub kind: UseKind,
    /// Dotted. It starts with a dot where it follows something other than a name.
    pub name: &'a str,
    pub line: u32,
    /// The outline of the function around it.
    pub function: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum UseKind {
    Read,
    Call,
    /// A local variable is assigned.
    Bind,
    /// An attribute or an item of it is assigned or deleted.
    Change,
    Global,
    Raise,
}

impl Use<'_> {
    fn first(&self) -> &str {
        self.name.split('.').next().unwrap_or_default()
    }

    fn changes_its_object(&self) -> bool {
        let by_method = || self.name.contains('.') && hazards::mutates(short_name(self.name));
        self.kind == UseKind::Change || (self.kind == UseKind::Call && by_method())
    }
}

pub(super) fn conclude(uses: &[Use<'_>], facts: &mut Facts) {
    facts.hazards = find_hazards(uses, facts);
    let names = facts.outlines.iter().map(|outline| outline.definition.name.clone());
    let by_name: HashMap<String, usize> = names.zip(0..).collect();
    for (seen, index) in uses.iter().filter_map(|seen| Some((seen, seen.function?))) {
        let outline = &mut facts.outlines[index];
        outline.initialises_base |= seen.name.ends_with(".__init__");
        let definition = &mut outline.definition;
        let on_self = seen.name.strip_prefix("self.");
        let is_own_method =
            seen.kind == UseKind::Call && on_self.is_some_and(|rest| !rest.contains('.'));
        definition.mutates_self |= on_self.is_some() && !is_own_method && seen.changes_its_object();
        let class = short_name(seen.name);
        match (seen.kind, on_self, definition.name.rsplit_once('.')) {
            (UseKind::Raise, ..)
                if class.trim_start_matches('_').starts_with(char::is_uppercase) =>
            {
                definition.raises.push(class.to_owned())
            }
            (UseKind::Call, Some(method), Some((class, _))) => {
                outline.calls.extend(by_name.get(&format!("{class}.{method}")))
            }
            (UseKind::Call, ..) => outline.calls.extend(by_name.get(seen.name)),
            _ => {}
        }
    }
    spread_to_callers(facts);
}

/// How many calls deep an exception or a change is followed.
const CALL_DEPTH: usize = 4;

fn spread_to_callers(facts: &mut Facts) {
    let outlines = &mut facts.outlines;
    for caller in (0..CALL_DEPTH).flat_map(|_| 0..outlines.len()).collect::<Vec<_>>() {
        for index in 0..outlines[caller].calls.len() {
            let callee = &outlines[outlines[caller].calls[index]].definition;
            let (raises, mutates) =
                (callee.raises.clone(), callee.mutates_self && callee.name.contains('.'));
            outlines[caller].definition.raises.extend(raises);
            outlines[caller].definition.mutates_self |= mutates;
        }
        outlines[caller].definition.raises.sort();
        outlines[caller].definition.raises.dedup();
    }
}

fn find_hazards(uses: &[Use<'_>], facts: &Facts) -> Vec<Hazard> {
    let imported = imported_names(facts);
    let variables = module_variables(&facts.body);
    let is_local = |seen: &&Use<'_>| seen.kind == UseKind::Bind && variables.contains(seen.name);
    let locals: HashSet<_> =
        uses.iter().filter(is_local).map(|seen| (seen.function, seen.name)).collect();
    let is_defined_here =
        |name: &str| facts.outlines.iter().any(|outline| outline.definition.name == name);
    let hazard = |seen: &Use<'_>| {
        let first = seen.first();
        let changes_variable = || {
            seen.function.is_some()
                && seen.changes_its_object()
                && variables.contains(first)
                && !locals.contains(&(seen.function, first))
        };
        match (seen.kind, imported.get(first)) {
            (UseKind::Global, _) => Some((HazardKind::Globals, format!("global {first}"))),
            (UseKind::Read | UseKind::Call, Some(origin)) => {
                let dotted = format!("{origin}{}", &seen.name[first.len()..]);
                let is_class = short_name(&dotted).ends_with("Error");
                hazards::of_imported(&dotted).filter(|_| !is_class).map(|kind| (kind, dotted))
            }
            _ if changes_variable() => Some((HazardKind::Globals, format!("changes {first}"))),
            (UseKind::Call, _) => hazards::of_builtin(seen.name)
                .filter(|_| !is_defined_here(first))
                .map(|kind| (kind, first.to_owned())),
            (UseKind::Read, _) => hazards::of_attribute(short_name(seen.name))
                .map(|kind| (kind, format!(".{}", short_name(seen.name)))),
            _ => None,
        }
    };
    let located = |seen: &Use<'_>| {
        let (kind, what) = hazard(seen)?;
        let function = seen.function.map(|index| facts.outlines[index].definition.name.clone());
        Some(Hazard { line: seen.line, kind, what, function })
    };
    let mut found: Vec<_> = uses.iter().filter_map(located).collect();
    found.sort();
    found.dedup();
    found
}

/// The full name of what each import binds.
fn imported_names(facts: &Facts) -> HashMap<&str, String> {
    let origins = facts.imports.iter().map(|(imported, _)| {
        let origin = match (&imported.name, &imported.alias) {
            (Some(name), _) => format!("{}.{name}", imported.module),
            (None, Some(_)) => imported.module.clone(),
            (None, None) => imported.bound_name().to_owned(),
        };
        (imported.bound_name(), origin)
    });
    origins.collect()
}

fn module_variables(body: &[Stmt]) -> HashSet<&str> {
    let targets = body.iter().flat_map(|statement| match statement {
        Stmt::Assign(assign) => assign.targets.as_slice(),
        _ => &[],
    });
    targets.filter(|target| matches!(target, Expr::Name(_))).map(Expr::word).collect()
}

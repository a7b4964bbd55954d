//! What the names that a file uses add up to: hazards, and what its constructors call.

use pyrity_corpora::short_name;
use rustc_hash::{FxHashMap, FxHashSet};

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
    for (seen, caller) in uses.iter().filter_map(|seen| Some((seen, seen.function?))) {
        let outlines = &mut facts.outlines;
        outlines[caller].initialises_base |= seen.name.ends_with(".__init__");
        let name = &outlines[caller].name;
        let method = seen
            .name
            .strip_prefix("self.")
            .filter(|_| seen.kind == UseKind::Call && name.ends_with("__"));
        if let Some((method, (class, _))) = method.zip(name.rsplit_once('.')) {
            let callee = outlines
                .iter()
                .position(|other| other.name.rsplit_once('.') == Some((class, method)));
            outlines[caller].calls.extend(callee);
        }
    }
}

fn find_hazards(uses: &[Use<'_>], facts: &Facts) -> Vec<Hazard> {
    let imported = imported_names(facts);
    let variables = module_variables(&facts.body);
    let is_local = |seen: &&Use<'_>| seen.kind == UseKind::Bind && variables.contains(seen.name);
    let locals: FxHashSet<_> =
        uses.iter().filter(is_local).map(|seen| (seen.function, seen.name)).collect();
    let is_defined_here = |name: &str| facts.outlines.iter().any(|outline| outline.name == name);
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
        let function = seen.function.map(|index| facts.outlines[index].name.clone());
        Some(Hazard { line: seen.line, kind, what, function })
    };
    let mut found: Vec<_> = uses.iter().filter_map(located).collect();
    found.sort();
    found.dedup();
    found
}

/// The full name of what each import binds.
fn imported_names(facts: &Facts) -> FxHashMap<&str, String> {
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

fn module_variables(body: &[Stmt]) -> FxHashSet<&str> {
    let targets = body.iter().flat_map(|statement| match statement {
        Stmt::Assign(assign) => assign.targets.as_slice(),
        _ => &[],
    });
    targets.filter(|target| matches!(target, Expr::Name(_))).map(Expr::word).collect()
}

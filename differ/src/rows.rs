//! From what the binder and rustc decided for each function, to its row of the table.

use std::collections::BTreeMap;

use pyrity_corpora::{Api, Kind, Reason, Signature, short_name};

use crate::bind::{Attempt, Binder, Bound, Refused};
use crate::harness::Decision;
use crate::recast::Recasts;
use crate::table::{Callable, Row, Table};

/// Each function, in the order of the harness's bindings.
pub type Binds<'a> = Vec<(&'a Signature, Result<Bound, Refused>)>;

/// `decisions` has one for each function that is bound.
pub fn rows(binder: &Binder, binds: Binds, decisions: Vec<Decision>) -> BTreeMap<String, Row> {
    let mut decisions = decisions.into_iter();
    let rows = binds.into_iter().enumerate().map(|(number, (python, bound))| {
        let row = bound.and_then(|bound| {
            row(binder, python, number, bound, decisions.next().unwrap_or_default())
        });
        let row = row.map_err(|refused| about_privacy(binder, python, refused));
        let not_run =
            |Refused { reason, detail, candidates }| Row::NotRun { reason, detail, candidates };
        (python.name.clone(), row.unwrap_or_else(not_run))
    });
    rows.collect()
}

fn row(
    binder: &Binder,
    python: &Signature,
    number: usize,
    mut bound: Bound,
    decision: Decision,
) -> Result<Row, Refused> {
    if decision.attempt < bound.attempts.len() {
        let attempt = bound.attempts.swap_remove(decision.attempt);
        let constants = binder
            .index
            .literals
            .reached_from(attempt.recipe.expression.parse().unwrap_or_default());
        let Attempt { target, lacking, wide_ints, recipe, .. } = attempt;
        return Ok(Row::Bound(Box::new(Callable {
            number,
            target,
            location: bound.location,
            lacking,
            wide_ints,
            constants,
            recipe,
            recasts: Recasts::default(),
            is_public: true,
        })));
    }
    let complaint = decision.complaint.unwrap_or_default();
    let target = bound.attempts.first().map_or("", |attempt| &attempt.target);
    let configured = binder.settings.functions.get(&python.name);
    let (reason, detail) = match () {
        () if bound.supposed && decision.missing => {
            let name = if configured.is_some() { target } else { short_name(&python.name) };
            (Reason::Unbound, format!("the port has no public `{name}`"))
        }
        () if complaint.contains("cannot be built from a Python value") => {
            (Reason::Unsupported, format!("pyrity has no conversion for {target}: {complaint}"))
        }
        () if complaint.starts_with("this function takes") => {
            (Reason::Signature, format!("{target}: {complaint}"))
        }
        () if configured.is_some_and(|rust| syn::parse_str::<syn::ExprPath>(rust).is_err()) => {
            (Reason::Build, format!("its `rust` in the config does not compile: {complaint}"))
        }
        () => (
            Reason::Unsupported,
            format!("the call that pyrity wrote for {target} does not compile: {complaint}"),
        ),
    };
    let candidates = if reason == Reason::Unbound { binder.candidates(python) } else { Vec::new() };
    Err(Refused { reason, detail, candidates })
}

/// A function that is there, and that could not be opened, is no gap of the port's.
fn about_privacy(binder: &Binder, python: &Signature, refused: Refused) -> Refused {
    let is_missing = refused.reason == Reason::Unbound
        && refused.detail.starts_with("the port has no public")
        && python.class.is_none()
        && python.kind == Kind::Function;
    match binder.index.sealed_function(short_name(&python.name)).filter(|_| is_missing) {
        Some(path) => Refused {
            reason: Reason::Unsupported,
            detail: format!(
                "{path} is private, and pyrity cannot open it, since another module uses that name; make it `pub(crate)`"
            ),
            candidates: Vec::new(),
        },
        None => refused,
    }
}

/// A method cannot be run if nothing that is bound makes an instance of its class.
pub fn drop_orphans(api: &Api, table: &mut Table) {
    for class in api.classes.keys() {
        if api
            .members(class)
            .any(|maker| maker.makes_instance() && table.callable(&maker.name).is_some())
        {
            continue;
        }
        let Some(Row::NotRun { reason, detail, .. }) = table.rows.get(&format!("{class}.__init__"))
        else {
            continue;
        };
        let (reason, detail) = (*reason, format!("its class cannot be constructed: {detail}"));
        for method in api.members(class).filter(|method| method.needs_instance()) {
            if table.callable(&method.name).is_some() {
                table.rows.insert(
                    method.name.clone(),
                    Row::NotRun { reason, detail: detail.clone(), candidates: Vec::new() },
                );
            }
        }
    }
}

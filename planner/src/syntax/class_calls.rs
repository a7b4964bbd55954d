//! Rewrites classes that a call makes, such as `namedtuple("Point", "x y")`, as class statements.

use super::{Argument, Assign, ClassDef, Expr, Stmt};

const ENUMS: &[&str] = &["Enum", "IntEnum", "StrEnum", "Flag", "IntFlag"];

pub(super) fn assignment(assign: Assign) -> Stmt {
    match (assign.targets.as_slice(), &assign.value) {
        ([Expr::Name(name)], Some(call)) if fields(call, assign.line).is_some() => {
            class(ClassDef {
                name: name.clone(),
                line: assign.line,
                decorators: Vec::new(),
                bases: vec![Argument { keyword: None, value: call.clone() }],
                body: Vec::new(),
            })
        }
        _ => Stmt::Assign(assign.into()),
    }
}

pub(super) fn class(mut class: ClassDef) -> Stmt {
    for base in &mut class.bases {
        if let Some(fields) = fields(&base.value, class.line) {
            class.body.splice(0..0, fields);
            base.value = match base.value.word() {
                "namedtuple" => Expr::Name("NamedTuple".to_owned()),
                word => Expr::Name(word.to_owned()),
            };
        }
    }
    Stmt::Class(class.into())
}

fn fields(call: &Expr, line: u32) -> Option<Vec<Stmt>> {
    let is_enum = ENUMS.contains(&call.word());
    if !is_enum && !matches!(call.word(), "namedtuple" | "NamedTuple" | "TypedDict") {
        return None;
    }
    let listed = listed(call.positional(1).or(call.keyword("field_names"))?)?;
    let defaults = call.keyword("defaults").and_then(Expr::items).unwrap_or_default();
    let first_default = listed.len().saturating_sub(defaults.len());
    let field = |(index, (name, detail)): (usize, (&str, Option<&Expr>))| {
        let or = |word: &str| Some(detail.cloned().unwrap_or_else(|| Expr::Name(word.to_owned())));
        let (hint, value) = match is_enum {
            true => (None, or("auto")),
            false => {
                (or("Any"), index.checked_sub(first_default).map(|index| defaults[index].clone()))
            }
        };
        Stmt::Assign(Box::new(Assign {
            targets: vec![Expr::Name(name.to_owned())],
            hint,
            value,
            line,
        }))
    };
    Some(listed.into_iter().enumerate().map(field).collect())
}

/// Each name, with its hint or value.
fn listed(list: &Expr) -> Option<Vec<(&str, Option<&Expr>)>> {
    let (Expr::List(items) | Expr::Tuple(items) | Expr::Dict(items)) = list else {
        return list
            .text()
            .map(|_| list.listed_names().into_iter().map(|name| (name, None)).collect());
    };
    let entries = items.iter().map(|item| match item.items() {
        Some([name, detail]) => Some((name.text()?, Some(detail))),
        _ => Some((item.text()?, None)),
    });
    entries.collect()
}

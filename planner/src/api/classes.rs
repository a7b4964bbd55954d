//! What kind of class a class is, and an enum's members.

use pyrity_corpora::{
    Api, Class, ClassKind, Kind, Member, Param, ParamKind, Signature, Type, Value, short_name,
};

use super::records;
use crate::eval::Evaluator;
use crate::names::{Binding, Lineage, Project, Scope, owner};
use crate::syntax::{self, Expr};

const ENUMS: &[&str] = &["Enum", "IntEnum", "StrEnum", "Flag", "IntFlag", "ReprEnum"];

/// Without its fields, whose hints may name other classes.
pub fn class<'a>(project: &Project<'a>, scope: &Scope<'a>) -> Class {
    let lineage = project.lineage(scope);
    let kind = kind(project, &lineage);
    Class {
        name: scope.name.clone(),
        module: scope.unit.name.clone(),
        kind,
        bases: project.bases(scope).to_vec(),
        fields: Vec::new(),
        members: if kind == ClassKind::Enum { members(project, &lineage) } else { Vec::new() },
        line: scope.class.map_or(0, |class| class.line),
        ..Class::default()
    }
}

/// The classes of the standard library that only hold the keywords given to them, with their
/// constructors. Like a class of the source, they can be arguments.
pub fn attribute_bags(project: &Project<'_>) -> impl Iterator<Item = (Class, Signature)> {
    let names = ["argparse.Namespace", "types.SimpleNamespace"].into_iter();
    names.filter(|name| project.source(owner(name)).is_none()).map(|name| {
        let class =
            Class { name: name.to_owned(), module: owner(name).to_owned(), ..Class::default() };
        let constructor = Signature {
            name: format!("{name}.__init__"),
            module: class.module.clone(),
            class: Some(class.name.clone()),
            kind: Kind::Constructor,
            params: vec![Param {
                name: "kwargs".to_owned(),
                kind: ParamKind::Keywords,
                ..Param::default()
            }],
            returns: Type::None,
            ..Signature::default()
        };
        (class, constructor)
    })
}

fn kind<'a>(project: &Project<'a>, lineage: &Lineage<'_, 'a>) -> ClassKind {
    let is_exception = |base: &&str| {
        let is_control = matches!(*base, "StopIteration" | "KeyboardInterrupt" | "SystemExit");
        is_control
            || ["Error", "Exception", "Warning", "ExceptionGroup"]
                .iter()
                .any(|end| base.ends_with(end))
    };
    match () {
        () if lineage.extends(ENUMS) => ClassKind::Enum,
        () if lineage.foreign.iter().any(is_exception) => ClassKind::Exception,
        () if lineage.extends(&["TypedDict"]) => ClassKind::TypedDict,
        () if is_protocol(project, lineage.classes[0]) || is_abstract(lineage) => {
            ClassKind::Abstract
        }
        () if records::style(lineage).is_some() => ClassKind::Record,
        () => ClassKind::Plain,
    }
}

pub fn is_protocol<'a>(project: &Project<'a>, class: &Scope<'a>) -> bool {
    project
        .bases(class)
        .iter()
        .any(|base| short_name(base) == "Protocol" && project.class(base).is_none())
}

pub fn is_abstract_def(binding: Binding<'_>) -> bool {
    matches!(binding, Binding::Def(def) if def.decorators.iter().any(|decorator| decorator.word().starts_with("abstract")))
}

/// Whether Python refuses to make an instance.
fn is_abstract(lineage: &Lineage<'_, '_>) -> bool {
    let has_metaclass = |scope: &&Scope<'_>| {
        scope.class.is_some_and(|class| syntax::keyword(&class.bases, "metaclass").is_some())
    };
    let is_checked =
        lineage.extends(&["ABC", "Protocol"]) || lineage.classes.iter().any(has_metaclass);
    let mut abstract_names = lineage
        .classes
        .iter()
        .flat_map(|class| class.defined())
        .filter(|(_, binding)| is_abstract_def(*binding));
    is_checked
        && abstract_names.any(|(name, _)| {
            lineage.find(name).is_some_and(|(_, binding)| is_abstract_def(binding))
        })
}

fn members<'a>(project: &Project<'a>, lineage: &Lineage<'_, 'a>) -> Vec<Value> {
    let scope = lineage.classes[0];
    let is_its_value =
        lineage.extends(&["IntEnum", "StrEnum", "Flag", "IntFlag", "int", "str", "float"]);
    let no_api = Api::default();
    let mut known: Vec<Value> = Vec::new();
    let mut members = Vec::new();
    for (name, binding) in scope.defined().filter(|(name, _)| !name.starts_with('_')) {
        let value = match binding {
            Binding::Assign(assign) => match &assign.value {
                None | Some(Expr::Lambda(..)) => continue,
                Some(written)
                    if matches!(
                        written.word(),
                        "property" | "nonmember" | "staticmethod" | "classmethod"
                    ) =>
                {
                    continue;
                }
                Some(Expr::Name(alias)) if scope.definition(alias).is_some() => continue,
                Some(written) if written.word() == "auto" => automatic(lineage, name, known.last()),
                Some(written) => Evaluator::new(project, &no_api, &scope.name).value(written),
            },
            Binding::Unpacked(_) => None,
            _ => continue,
        };
        // A second name for a value is an alias, not a member.
        if value.as_ref().is_none_or(|value| !known.contains(value)) {
            known.extend(value.clone());
            let member = Member {
                class: scope.name.clone(),
                name: name.to_owned(),
                value: value.filter(|_| is_its_value),
                text: None,
            };
            members.push(Value::Member(member.into()));
        }
    }
    members
}

/// The value of `auto()`.
fn automatic(lineage: &Lineage<'_, '_>, name: &str, last: Option<&Value>) -> Option<Value> {
    match last {
        _ if lineage.find("_generate_next_value_").is_some() => None,
        _ if lineage.extends(&["StrEnum"]) => Some(Value::Str(name.to_lowercase())),
        _ if lineage.extends(&["str"]) => None,
        Some(Value::Int(last)) if lineage.extends(&["Flag", "IntFlag"]) => {
            Some(Value::Int(num_bigint::BigInt::from(1) << last.bits()))
        }
        Some(Value::Int(last)) => Some(Value::Int(last + 1)),
        _ => Some(Value::int(1)),
    }
}

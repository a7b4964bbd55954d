//! The fields of dataclasses, named tuples, `TypedDict`s, and attrs and pydantic models.

use pyrity_corpora::{Param, ParamKind, Type, Value};

use super::functions::Reader;
use crate::names::{Binding, Lineage, Names, Scope};
use crate::syntax::{Assign, Expr};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Dataclass,
    Attrs,
    Pydantic,
    /// A named tuple, a `TypedDict` or a msgspec struct.
    Listed,
}

pub struct RecordField<'p, 'a> {
    pub name: &'a str,
    pub ty: Type,
    /// How the constructor takes it, if it does.
    pub param: Option<Param>,
    pub is_attribute: bool,
    pub scope: &'p Scope<'a>,
    pub line: u32,
}

pub fn style(lineage: &Lineage<'_, '_>) -> Option<Style> {
    match () {
        () if lineage.extends(&["BaseModel", "BaseSettings", "SQLModel"]) => Some(Style::Pydantic),
        () if lineage.extends(&["NamedTuple", "TypedDict"])
            || lineage.foreign.contains(&"msgspec.Struct") =>
        {
            Some(Style::Listed)
        }
        () => lineage.classes.iter().find_map(|class| decorator(class)).map(|(style, _)| style),
    }
}

/// The decorator that makes a class a record.
pub fn decorator<'a>(scope: &Scope<'a>) -> Option<(Style, &'a Expr)> {
    scope.class?.decorators.iter().find_map(|decorator| match decorator.word() {
        "dataclass" => Some((Style::Dataclass, decorator)),
        "s" | "attrs" | "attributes" | "define" | "frozen" | "mutable" => {
            Some((Style::Attrs, decorator))
        }
        _ => None,
    })
}

pub fn is_set(call: &Expr, option: &str, to: bool) -> bool {
    call.keyword(option) == Some(&Expr::Bool(to))
}

impl<'p, 'a> Reader<'p, 'a> {
    /// In the order of the constructor's parameters, those of the bases first.
    pub fn record_fields(&self, lineage: &Lineage<'p, 'a>) -> Vec<RecordField<'p, 'a>> {
        let mut fields: Vec<RecordField<'p, 'a>> = Vec::new();
        let Some(style) = style(lineage) else { return fields };
        let is_decorated = matches!(style, Style::Dataclass | Style::Attrs);
        for &scope in
            lineage.classes.iter().rev().filter(|class| !is_decorated || decorator(class).is_some())
        {
            let mut by_keyword = style == Style::Pydantic
                || decorator(scope).is_some_and(|(_, call)| is_set(call, "kw_only", true));
            for (name, binding) in scope.defined() {
                let Binding::Assign(assign) = binding else { continue };
                by_keyword |= hint_word(assign) == "KW_ONLY";
                let Some(field) = self.field(style, scope, name, assign, by_keyword) else {
                    continue;
                };
                match fields.iter_mut().find(|known| known.name == name) {
                    Some(known) => *known = field,
                    None => fields.push(field),
                }
            }
        }
        fields
    }

    fn field(
        &self,
        style: Style,
        scope: &'p Scope<'a>,
        name: &'a str,
        assign: &'a Assign,
        by_keyword: bool,
    ) -> Option<RecordField<'p, 'a>> {
        let options = assign.value.as_ref().filter(|value| {
            matches!(value, Expr::Call(..))
                && matches!(value.word(), "field" | "Field" | "ib" | "attrib")
        });
        let is_private =
            style == Style::Pydantic && (name.starts_with('_') || name == "model_config");
        if is_private
            || matches!(hint_word(assign), "ClassVar" | "KW_ONLY")
            || (assign.hint.is_none() && options.is_none())
        {
            return None;
        }
        let option = |key: &str| options?.keyword(key);
        let ty = assign
            .hint
            .as_ref()
            .or(option("type"))
            .map(|hint| self.hints(Some(&scope.name)).read(&scope.name, hint))
            .unwrap_or_default();
        let default = match (options, option("default_factory").or(option("factory"))) {
            (_, Some(factory)) => Some(self.made_by(scope, factory)),
            (Some(call), _) => option("default")
                .or(call.positional(0))
                .filter(|default| **default != Expr::Ellipsis)
                .map(|default| self.default(&scope.name, default)),
            (None, _) => assign.value.as_ref().map(|default| self.default(&scope.name, default)),
        };
        let has = |key, to| options.is_some_and(|call| is_set(call, key, to));
        let plain_name = if style == Style::Attrs { name.trim_start_matches('_') } else { name };
        let param = Param {
            name: option("alias").and_then(Expr::text).unwrap_or(plain_name).to_owned(),
            kind: if (by_keyword || has("kw_only", true)) && !has("kw_only", false) {
                ParamKind::KeywordOnly
            } else {
                ParamKind::Positional
            },
            ty: ty.clone(),
            default,
        };
        let is_attribute = hint_word(assign) != "InitVar";
        Some(RecordField {
            name,
            ty,
            param: (!has("init", false)).then_some(param),
            is_attribute,
            scope,
            line: assign.line,
        })
    }

    fn made_by(&self, scope: &Scope<'a>, factory: &'a Expr) -> Value {
        match (
            factory,
            self.project.path(&scope.name, factory).as_ref().map(|meaning| meaning.name()),
        ) {
            (Expr::Lambda(_, body), _) => self.default(&scope.name, body),
            (_, Some("list")) => Value::List(Vec::new()),
            (_, Some("tuple")) => Value::Tuple(Vec::new()),
            (_, Some("dict")) => Value::Dict(Vec::new()),
            (_, Some("set" | "frozenset")) => Value::Set(Vec::new()),
            _ => Value::Opaque("default".to_owned()),
        }
    }
}

/// The outermost word of a hint, also where it is written as a string.
fn hint_word(assign: &Assign) -> &str {
    match &assign.hint {
        Some(Expr::Str(text)) => {
            pyrity_corpora::short_name(text.split('[').next().unwrap_or_default())
        }
        hint => hint.as_ref().map_or("", Expr::word),
    }
}

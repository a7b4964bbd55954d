//! The constructor, methods, attributes and constants of a class, inherited ones included.

use pyrity_corpora::{Class, ClassKind, Kind, Param, ParamKind, Scalar, Type, Value, short_name};
use rustc_hash::FxHashSet;

use super::classes::is_abstract_def;
use super::functions::{Draft, Reader, is_property, loose_type};
use super::records::{self, RecordField};
use crate::names::{Binding, Lineage, Scope};
use crate::syntax::{Assign, Def, Expr, Outline, Store};

/// Special methods that Python's machinery calls, and to which nothing in a port corresponds.
#[rustfmt::skip]
const MACHINERY: &[&str] = &[
    "repr", "hash", "new", "post_init", "attrs_post_init", "attrs_pre_init", "init_subclass", "class_getitem", "subclasshook", "instancecheck",
    "subclasscheck", "prepare", "set_name", "get", "set", "delete", "del", "dir", "getattr", "getattribute", "setattr", "delattr", "sizeof",
    "getstate", "setstate", "reduce", "reduce_ex", "getnewargs", "getnewargs_ex", "copy", "deepcopy", "replace", "enter", "exit", "aenter",
    "aexit", "await", "get_validators", "get_pydantic_core_schema", "get_pydantic_json_schema",
];

#[rustfmt::skip]
const WITH_OTHER: &[&str] = &["eq", "ne", "lt", "le", "gt", "ge", "add", "sub", "mul", "truediv", "floordiv", "mod", "matmul", "and", "or", "xor", "iadd", "isub", "imul", "iand", "ior"];

/// Decorators that hand a method to a library, which calls it while it builds an instance.
const HOOKS: &[&str] = &[
    "validator",
    "root_validator",
    "field_validator",
    "model_validator",
    "field_serializer",
    "model_serializer",
    "default",
];

fn dunder(name: &str) -> Option<&str> {
    name.strip_prefix("__")?.strip_suffix("__")
}

pub fn is_public(name: &str) -> bool {
    dunder(name).map_or(!name.starts_with('_'), |word| !MACHINERY.contains(&word))
}

/// Whether a special method is out of scope by default, and no part of a constructor either.
pub fn is_left_to_python(name: &str) -> bool {
    dunder(name)
        .is_some_and(|word| MACHINERY.contains(&word) && word != "new" && !word.ends_with("_init"))
}

pub struct Members<'p, 'a> {
    reader: Reader<'p, 'a>,
    class: &'p Class,
    lineage: Lineage<'p, 'a>,
    fields: Vec<RecordField<'p, 'a>>,
}

impl<'p, 'a> Members<'p, 'a> {
    pub fn new(reader: Reader<'p, 'a>, class: &'p Class, scope: &'p Scope<'a>) -> Self {
        let lineage = reader.project.lineage(scope);
        Self { fields: reader.record_fields(&lineage), reader, class, lineage }
    }

    fn own(&self) -> Option<&'p str> {
        Some(&self.class.name)
    }

    fn here(&self, draft: Draft) -> Draft {
        draft.at(self.lineage.classes[0], self.class.line)
    }

    /// The constructor, and whether the source spells it out or derives it from fields.
    pub fn constructor(&self) -> (Draft, bool) {
        let is_generated = |scope: &Scope<'a>| {
            records::decorator(scope).is_some_and(|(_, call)| !records::is_set(call, "init", false))
        };
        let maker = self
            .lineage
            .classes
            .iter()
            .find(|scope| scope.definition("__init__").is_some() || is_generated(scope));
        let written = |scope: &'p Scope<'a>, name| {
            Some(self.reader.def(scope, scope.defs(name).last()?, self.own()).without_receiver())
        };
        let by_new = || {
            self.lineage.classes.iter().find_map(|scope| {
                written(scope, "__new__").filter(|draft| {
                    draft.signature.params.iter().any(|param| {
                        param.kind != ParamKind::Rest && param.kind != ParamKind::Keywords
                    })
                })
            })
        };
        let from_fields =
            || (self.class.kind == ClassKind::Record).then(|| self.constructor_from_fields());
        let found = match maker {
            Some(scope) => written(scope, "__init__").or_else(from_fields),
            None => by_new().or_else(from_fields),
        };
        let is_spelled_out = found.is_some();
        let mut draft = found.unwrap_or_else(|| {
            self.here(Draft::with_params(self.builtin_content().into_iter().collect()))
        });
        let scope = self.lineage.classes[0];
        draft
            .documented
            .extend(self.reader.documented(scope, scope.unit.facts.outline_at(self.class.line)));
        (draft.signature.kind, draft.signature.returns) = (Kind::Constructor, Type::None);
        (draft, is_spelled_out)
    }

    fn constructor_from_fields(&self) -> Draft {
        let mut params: Vec<_> =
            self.fields.iter().filter_map(|field| field.param.clone()).collect();
        params.sort_by_key(|param| param.kind == ParamKind::KeywordOnly);
        self.here(Draft::with_params(params))
    }

    /// The argument of a class that only extends a built-in type.
    fn builtin_content(&self) -> Option<Param> {
        let ty = self.lineage.foreign.iter().find_map(|base| match short_name(base) {
            "str" => Some(Type::Str),
            "int" => Some(Type::Int),
            "float" => Some(Type::Float),
            "bytes" => Some(Type::Bytes),
            "list" | "tuple" | "set" | "frozenset" => Some(Type::List(Type::Any.into())),
            "dict" => Some(Type::Dict(Type::Any.into(), Type::Any.into())),
            "Decimal" => Some(Type::Scalar(Scalar::Decimal)),
            "Fraction" => Some(Type::Scalar(Scalar::Fraction)),
            "complex" => Some(Type::Scalar(Scalar::Complex)),
            "date" => Some(Type::Scalar(Scalar::Date)),
            "time" => Some(Type::Scalar(Scalar::Time)),
            "datetime" => Some(Type::Scalar(Scalar::DateTime)),
            "timedelta" => Some(Type::Scalar(Scalar::TimeDelta)),
            _ => None,
        })?;
        Some(Param { name: "value".to_owned(), kind: ParamKind::PositionalOnly, ty, default: None })
    }

    /// Every member but the constructor. Methods and constants are only read if `is_wanted`.
    pub fn list(
        &self,
        constructor: &[Param],
        is_wanted: &dyn Fn(&str) -> bool,
    ) -> Vec<(&'a str, Draft)> {
        let mut seen = FxHashSet::from_iter(["__init__"]);
        let mut all = Vec::new();
        for field in
            self.fields.iter().filter(|field| seen.insert(field.name) && field.is_attribute)
        {
            all.push((
                field.name,
                Draft::of_data(Kind::Attribute, field.ty.clone()).at(field.scope, field.line),
            ));
        }
        let stores = self.initial_stores();
        for &scope in &self.lineage.classes {
            for (name, binding) in scope.defined() {
                let is_stored = || stores.iter().any(|(_, _, store)| store.name == name);
                let draft = match binding {
                    _ if seen.contains(name) => continue,
                    Binding::Assign(Assign { value: None, .. }) if !is_stored() => continue,
                    _ if is_abstract_def(binding) && self.class.kind == ClassKind::Abstract => None,
                    Binding::Def(def) if is_property(def) || is_wanted(name) => {
                        self.method(scope, def)
                    }
                    Binding::Assign(assign) if is_public(name) || is_wanted(name) => {
                        self.assigned(scope, name, assign)
                    }
                    _ => None,
                };
                seen.insert(name);
                all.extend(draft.map(|draft| (name, draft)));
            }
        }
        for (scope, line, store) in
            stores.into_iter().filter(|(_, _, store)| seen.insert(&store.name))
        {
            all.push((
                &store.name,
                Draft::of_data(Kind::Attribute, self.stored_type(scope, store, constructor))
                    .at(scope, line),
            ));
        }
        all.extend(
            self.derived_ordering()
                .filter(|_| seen.insert("__lt__"))
                .map(|draft| ("__lt__", draft)),
        );
        all
    }

    fn method(&self, scope: &'p Scope<'a>, def: &'a Def) -> Option<Draft> {
        if def.decorator(HOOKS).is_some() {
            return None;
        }
        let draft = self.reader.def(scope, def, self.own());
        let word = if is_property(def) {
            "property"
        } else {
            def.decorator(&["staticmethod", "classmethod"]).map_or("", Expr::word)
        };
        Some(self.finished(draft, &def.name, word))
    }

    /// Gives a function the kind that its decorator gives it in a class.
    fn finished(&self, draft: Draft, name: &str, decorator: &str) -> Draft {
        let mut draft = if decorator == "staticmethod" { draft } else { draft.without_receiver() };
        let signature = &mut draft.signature;
        signature.kind = match decorator {
            "staticmethod" | "classmethod" => Kind::Function,
            "property" => Kind::Attribute,
            _ => Kind::Method,
        };
        match signature.params.as_mut_slice() {
            _ if decorator == "property" => signature.params.clear(),
            [other] if dunder(name).is_some_and(|word| WITH_OTHER.contains(&word)) => {
                let is_a_base =
                    |name: &String| self.lineage.classes.iter().any(|class| class.name == *name);
                if other.ty.is_any() || matches!(&other.ty, Type::Class(name) if is_a_base(name)) {
                    other.ty = Type::Class(self.class.name.clone());
                }
            }
            _ => {}
        }
        draft
    }

    fn assigned(&self, scope: &'p Scope<'a>, name: &str, assign: &'a Assign) -> Option<Draft> {
        let word = assign.value.as_ref().map_or("", Expr::word);
        let function =
            assign.value.as_ref().and_then(|value| self.reader.callable(scope, value, 0));
        let original =
            scope.defs(word).next().filter(|_| matches!(assign.value, Some(Expr::Name(_))));
        let hinted = || {
            assign.hint.as_ref().map(|hint| self.reader.hints(self.own()).read(&scope.name, hint))
        };
        let draft = match (original, function) {
            (Some(def), _) => self.method(scope, def)?,
            _ if word.ends_with("property") => {
                Draft::of_data(Kind::Attribute, hinted().unwrap_or_default())
            }
            (_, Some(function)) => self.finished(function, name, word),
            _ if name.starts_with('_') || self.class.kind == ClassKind::Enum => return None,
            _ if self.is_ever_stored(name) => {
                Draft::of_data(Kind::Attribute, hinted().unwrap_or_default())
            }
            // A constant is compared once, where it is defined.
            _ if scope.name != self.class.name => return None,
            _ => self.reader.constant(scope, name, assign)?,
        };
        Some(draft.at(scope, assign.line))
    }

    fn outline(scope: &Scope<'a>, def: &Def) -> Option<&'a Outline> {
        scope.unit.facts.outline_at(def.line)
    }

    fn is_ever_stored(&self, name: &str) -> bool {
        self.lineage.classes.iter().any(|scope| {
            let outlines = &scope.unit.facts.outlines;
            let first = outlines.partition_point(|outline| {
                Some(outline.line) < scope.class.map(|class| class.line)
            });
            let last_line = outlines.get(first).map_or(0, |class| class.last_line);
            let methods = outlines[first..].iter().take_while(|outline| outline.line <= last_line);
            methods.flat_map(|outline| &outline.stores).any(|store| store.name == name)
        })
    }

    /// The public attributes that construction sets, each with its class and line.
    fn initial_stores(&self) -> Vec<(&'p Scope<'a>, u32, &'a Store)> {
        let mut stores = Vec::new();
        let mut runs_init = true;
        for &scope in &self.lineage.classes {
            let outline_of =
                |name| scope.defs(name).last().and_then(|def| Self::outline(scope, def));
            let init = outline_of("__init__").filter(|_| runs_init);
            runs_init &= init.is_none_or(|outline| outline.initialises_base);
            for outline in ["__post_init__", "__attrs_post_init__", "__new__"]
                .into_iter()
                .filter_map(outline_of)
                .chain(init)
            {
                let helpers = outline.calls.iter().map(|&index| &scope.unit.facts.outlines[index]);
                let methods = [outline].into_iter().chain(helpers);
                stores.extend(methods.flat_map(|method| {
                    method.stores.iter().map(move |store| (scope, method.line, store))
                }));
            }
        }
        stores
    }

    fn stored_type(&self, scope: &Scope<'a>, store: &'a Store, constructor: &[Param]) -> Type {
        match (&store.hint, &store.value) {
            (Some(hint), _) => self.reader.hints(self.own()).read(&scope.name, hint),
            (_, Some(Expr::Name(name))) => constructor
                .iter()
                .find(|param| param.name == *name)
                .map(Param::argument_type)
                .unwrap_or_default(),
            (_, Some(literal)) => self
                .reader
                .value(&scope.name, literal)
                .filter(|value| *value != Value::None)
                .as_ref()
                .map(loose_type)
                .unwrap_or_default(),
            _ => Type::Any,
        }
    }

    /// The comparison that `order=True` writes.
    fn derived_ordering(&self) -> Option<Draft> {
        let (_, call) = records::decorator(self.lineage.classes[0])?;
        let params =
            ["self", "other"].map(|name| Param { name: name.to_owned(), ..Param::default() });
        let mut draft = self.finished(Draft::with_params(params.into()), "__lt__", "");
        draft.signature.returns = Type::Bool;
        records::is_set(call, "order", true).then(|| self.here(draft))
    }

    /// An enum's members, from which its sequences start.
    pub fn enum_members(&self) -> impl Iterator<Item = (&'p str, Draft)> {
        self.class.members.iter().filter_map(|member| match member {
            Value::Member(member) => Some((
                member.name.as_str(),
                self.here(Draft::of_data(Kind::Constant, Type::Class(self.class.name.clone()))),
            )),
            _ => None,
        })
    }
}

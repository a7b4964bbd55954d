//! Objects against structs, and enum members against variants.

use pyrity_corpora::{Class, Fields, Member, New, Object, Type, Value, fold_name, short_name};

use super::{Compared, Comparison};
use crate::path::{Step, Trail};

/// Whether two names are one, case and underscores aside.
fn same_name(a: &str, b: &str) -> bool {
    folded(a, |char| char != '_').eq(folded(b, |char| char != '_'))
}

/// A literal such as `'half-up'` holds characters that no variant's name can.
fn is_variant_for(literal: &str, variant: &str) -> bool {
    let keep = |char| !matches!(char, '_' | '-' | ' ');
    folded(literal, keep).eq(folded(variant, keep))
}

fn folded(name: &str, keep: impl Fn(char) -> bool) -> impl Iterator<Item = char> {
    name.chars().filter(move |&char| keep(char)).flat_map(char::to_lowercase)
}

pub(super) fn field<'v>(fields: &'v Fields, name: &str) -> Option<&'v Value> {
    let by_folded =
        || fields.iter().find(|(other, _)| same_name(name, other)).map(|(_, value)| value);
    fields.get(name).or_else(by_folded)
}

fn entry<'v>(pairs: &'v [(Value, Value)], name: &str) -> Option<&'v Value> {
    pairs
        .iter()
        .find(|(key, _)| matches!(key, Value::Str(key) if key == name))
        .map(|(_, value)| value)
}

fn variant_of(object: &Object) -> Option<&str> {
    object.class.rsplit_once("::").map(|(_, variant)| variant)
}

impl<'a> Comparison<'a> {
    pub(super) fn object(
        &mut self,
        at: &Trail<'_>,
        legacy: &Value,
        python: &Object,
        port: &Value,
    ) -> Compared {
        let has_methods = || self.api.observers(&python.class).next().is_some();
        let is_private =
            |class: &str| self.api.classes.get(class).is_some_and(|class| class.private_state);
        let is_followed = |ty: &Type| matches!(ty, Type::Class(class) if is_private(class));
        let why = match () {
            () if !is_private(&python.class) || !has_methods() => None,
            () if !at.is_root() => Some("inside another value"),
            () if at.is_result() && !self.returns.options().iter().any(is_followed) => {
                Some("unless the function's return hint names its class")
            }
            () => None,
        };
        if let Some(why) = why {
            self.unseen(at, format_args!("has private state, which is not followed up {why}"))?;
        }
        match (port, &python.plain) {
            (Value::Object(rust), _) => {
                self.require(!self.is_other_class(python, rust), at, legacy, port)?;
                if let Some(variant) = variant_of(rust) {
                    self.among_twins(at, legacy, python, port, variant)?;
                }
                self.objects(at, legacy, python, port, rust)
            }
            (_, Some(plain)) => self.content(at, python, plain, port),
            (Value::Dict(pairs) | Value::OrderedDict(pairs), None) if !python.fields.is_empty() => {
                self.fields(at, &python.fields, |name| entry(pairs, name))
            }
            (Value::Member(variant), None) => {
                self.require(
                    !self.names_other_class(&python.class, &variant.name),
                    at,
                    legacy,
                    port,
                )?;
                if python.fields.is_empty() && same_name(short_name(&python.class), &variant.name) {
                    return Ok(());
                }
                self.unseen(at, format_args!("is a variant without data in the port"))
            }
            _ => self.require(false, at, legacy, port),
        }
    }

    fn objects(
        &mut self,
        at: &Trail<'_>,
        legacy: &Value,
        python: &Object,
        port: &Value,
        rust: &Object,
    ) -> Compared {
        if python.fields.iter().any(|(name, _)| field(&rust.fields, name).is_some()) {
            self.fields(at, &python.fields, |name| field(&rust.fields, name))?;
            let is_field = |item| python.fields.values().any(|value| value == item);
            return match (&python.plain, &rust.plain) {
                (None, _) => Ok(()),
                // A named tuple's content is its fields again.
                (Some(Value::Tuple(items)), _) if items.iter().all(is_field) => Ok(()),
                (Some(plain), Some(other)) => self.values(at, plain, other),
                (Some(_), None) => {
                    self.unseen(at, format_args!("has a content that the port does not show"))
                }
            };
        }
        match (&python.plain, &rust.plain) {
            (_, Some(inner @ (Value::Object(_) | Value::Dict(_) | Value::OrderedDict(_)))) => {
                return self.values(at, legacy, inner);
            }
            (Some(plain), _) => return self.content(at, python, plain, port),
            (None, _) => match (&python.text, &rust.text) {
                (Some(text), Some(other)) => {
                    self.require(text == other || !python.fields.is_empty(), at, legacy, port)?
                }
                // Its follow-ups, or the rest of its own sequence, show what it holds.
                _ if python.fields.is_empty()
                    && at.is_result()
                    && self.is_followed_up(&python.class) => {}
                _ if python.fields.is_empty() => {
                    return self
                        .unseen(at, format_args!("has no public attribute or text to compare"));
                }
                _ => {}
            },
        }
        self.fields(at, &python.fields, |_| None)
    }

    fn is_followed_up(&self, class: &str) -> bool {
        self.returns.options().contains(&Type::Class(class.into()))
            && self.api.classes.get(class).is_some_and(|class| class.private_state)
            && self.api.observers(class).next().is_some()
    }

    /// An object that is a built-in value too, against what has none of its fields.
    fn content(
        &mut self,
        at: &Trail<'_>,
        python: &Object,
        plain: &Value,
        port: &Value,
    ) -> Compared {
        self.values(at, plain, port)?;
        let is_item = |value| matches!(plain, Value::Tuple(items) if items.contains(value));
        let mut beside = python.fields.iter().filter(|(_, value)| !is_item(value));
        beside.try_for_each(|(name, _)| self.lacking(&at.then(Step::Name(name))))
    }

    fn lacking(&mut self, at: &Trail<'_>) -> Compared {
        self.unseen(at, format_args!("has no public field or getter in the port"))
    }

    fn fields<'v>(
        &mut self,
        at: &Trail<'_>,
        python: &Fields,
        rust: impl Fn(&str) -> Option<&'v Value>,
    ) -> Compared {
        python.iter().try_for_each(|(name, legacy)| {
            let at = at.then(Step::Name(name));
            match rust(name) {
                Some(port) => self.values(&at, legacy, port),
                None => self.lacking(&at),
            }
        })
    }

    /// Structs may be renamed, but a variant, or an extension's class, that bears the name of
    /// another class of the legacy stands for that class.
    fn is_other_class(&self, python: &Object, rust: &Object) -> bool {
        let dotted = rust.class.rsplit_once('.').map(|(_, name)| name);
        variant_of(rust).or(dotted).is_some_and(|name| self.names_other_class(&python.class, name))
    }

    fn names_other_class(&self, class: &str, name: &str) -> bool {
        !same_name(short_name(class), name)
            && self.api.classes.keys().any(|other| same_name(short_name(other), name))
    }

    /// Where other classes have the same fields, only its name says which of them a variant is.
    fn among_twins(
        &mut self,
        at: &Trail<'_>,
        legacy: &Value,
        python: &Object,
        port: &Value,
        variant: &str,
    ) -> Compared {
        let declared = self.api.classes.get(&python.class);
        let Some(declared) =
            declared.filter(|declared| !same_name(short_name(&declared.name), variant))
        else {
            return Ok(());
        };
        let is_twin = |other: &&Class| {
            other.name != declared.name
                && other.kind == declared.kind
                && other
                    .fields
                    .iter()
                    .map(|field| &field.name)
                    .eq(declared.fields.iter().map(|field| &field.name))
        };
        let twins: Vec<_> = self.api.classes.values().filter(is_twin).collect();
        let is_akin =
            |class: &Class| fold_name(short_name(&class.name)).contains(&fold_name(variant));
        match (is_akin(declared), twins.iter().copied().any(is_akin)) {
            _ if twins.is_empty() => Ok(()),
            (python, rust) if python != rust => self.require(python, at, legacy, port),
            _ => self.unseen(at, format_args!(
                "is the variant {variant}, which could stand for several classes; set `rust` under [class.\"{}\"]",
                declared.name
            )),
        }
    }

    /// Members whose names differ only in case or underscores are told apart by their exact names.
    fn is_member(&self, python: &Member, name: &str) -> bool {
        let members =
            self.api.classes.get(&python.class).into_iter().flat_map(|class| &class.members);
        let is_named =
            |member: &Value| matches!(member, Value::Member(other) if other.name == name);
        let mut aliases =
            self.api.classes.get(&python.class).into_iter().flat_map(|class| &class.aliases);
        let is_alike = same_name(&python.name, name)
            || aliases.any(|(alias, member)| *member == python.name && same_name(alias, name));
        python.name == name || is_alike && !members.into_iter().any(is_named)
    }

    /// An object that the Python left as it was made, against what the port changed it to.
    pub(super) fn unchanged(
        &mut self,
        at: &Trail<'_>,
        legacy: &Value,
        python: &New,
        port: &Value,
    ) -> Compared {
        match port {
            Value::New(_) => self.require(legacy == port, at, legacy, port),
            Value::Object(rust) => {
                self.unseen(at, format_args!("is changed by the port alone"))?;
                self.fields(at, &python.args, |name| field(&rust.fields, name))
            }
            _ => self.unseen(at, format_args!("is changed by the port alone")),
        }
    }

    pub(super) fn member(
        &mut self,
        at: &Trail<'_>,
        legacy: &Value,
        python: &Member,
        port: &Value,
    ) -> Compared {
        let name = match port {
            Value::Member(variant) => Some(variant.name.as_str()),
            Value::Object(object) => variant_of(object),
            _ => None,
        };
        match (name, &python.value, port) {
            (Some(name), Some(value @ Value::Int(_)), Value::Member(variant))
                if self.is_member(python, name) =>
            {
                match &variant.value {
                    Some(discriminant) => {
                        self.values(&at.then(Step::Name("value")), value, discriminant)
                    }
                    None => Ok(()),
                }
            }
            (Some(name), ..) => self.require(self.is_member(python, name), at, legacy, port),
            (None, _, Value::Object(rust)) if rust.plain.is_some() || python.value.is_none() => {
                self.with_struct(at, legacy, port, rust)
            }
            (None, Some(value), _) => self.values(at, value, port),
            (None, None, _) => self.require(false, at, legacy, port),
        }
    }

    /// A value that is no object, against a struct.
    pub(super) fn with_struct(
        &mut self,
        at: &Trail<'_>,
        legacy: &Value,
        port: &Value,
        rust: &Object,
    ) -> Compared {
        match (legacy, &rust.plain, &rust.text) {
            (_, Some(plain), _) => self.values(at, legacy, plain),
            (Value::Dict(pairs) | Value::OrderedDict(pairs), ..) if !rust.fields.is_empty() => {
                self.dict_with_struct(at, legacy, pairs, port, rust)
            }
            (Value::None | Value::Bool(_), ..) => self.require(false, at, legacy, port),
            (Value::Str(text), _, Some(other)) => self.require(text == other, at, legacy, port),
            (Value::Scalar(kind, text), _, Some(other)) if self.scalars(at, *kind, text, other) => {
                Ok(())
            }
            (Value::Int(int), _, Some(other)) if other.parse::<num_bigint::BigInt>().is_ok() => {
                self.require(int.to_string() == *other, at, legacy, port)
            }
            _ => self.unseen(
                at,
                format_args!(
                    "is a {} in the port, which shows nothing of the Python's kind",
                    rust.class
                ),
            ),
        }
    }

    fn dict_with_struct(
        &mut self,
        at: &Trail<'_>,
        legacy: &Value,
        pairs: &[(Value, Value)],
        port: &Value,
        rust: &Object,
    ) -> Compared {
        for (key, value) in pairs {
            let Value::Str(name) = key else { return self.require(false, at, legacy, port) };
            let at = at.then(Step::Name(name));
            match field(&rust.fields, name) {
                Some(other) => self.values(&at, value, other)?,
                None => self.lacking(&at)?,
            }
        }
        // A key that the Python left out must not be set in the port.
        let is_absent = |name: &str| {
            !pairs.iter().any(|(key, _)| matches!(key, Value::Str(key) if same_name(key, name)))
        };
        match rust.fields.iter().find(|(name, value)| !value.is_none() && is_absent(name)) {
            Some((name, value)) => self.differ(&at.then(Step::Name(name)), None, Some(value)),
            None => Ok(()),
        }
    }

    /// A value that is no member, against a variant without data.
    pub(super) fn with_variant(
        &mut self,
        at: &Trail<'_>,
        legacy: &Value,
        port: &Value,
        variant: &Member,
    ) -> Compared {
        match (legacy, &variant.value) {
            (Value::Str(text), _) if variant.text.as_ref() == Some(text) => return Ok(()),
            (Value::Str(_), None | Some(Value::Int(_))) | (_, None) => {}
            (_, Some(value)) => return self.values(at, legacy, value),
        }
        let text = match legacy {
            Value::Str(text) if self.declares_literal(|literal| literal == text) => text,
            _ => return self.require(false, at, legacy, port),
        };
        if is_variant_for(text, &variant.name) {
            return Ok(());
        }
        self.require(
            !self.declares_literal(|literal| is_variant_for(literal, &variant.name)),
            at,
            legacy,
            port,
        )?;
        self.unseen(at, format_args!("is a variant that is named after none of the literals"))
    }

    fn declares_literal(&self, test: impl Fn(&str) -> bool) -> bool {
        self.any_type(self.returns, 0, &|ty| {
            matches!(ty, Type::Literal(values) if values.iter().any(|value| matches!(value, Value::Str(text) if test(text))))
        })
    }

    /// Whether `test` holds for a type or one inside it. Classes may hold themselves, so only a few
    /// levels of them are entered.
    pub(super) fn any_type(
        &self,
        ty: &'a Type,
        classes: usize,
        test: &dyn Fn(&Type) -> bool,
    ) -> bool {
        let inside = |ty| self.any_type(ty, classes, test);
        test(ty)
            || match ty {
                Type::List(item) | Type::TupleOf(item) | Type::Set(item) | Type::Iter(item) => {
                    inside(item)
                }
                Type::Dict(key, value) => inside(key) || inside(value),
                Type::Tuple(items) | Type::Union(items) => items.iter().any(inside),
                Type::Class(name) if classes < 3 => {
                    let mut fields =
                        self.api.classes.get(name).into_iter().flat_map(|class| &class.fields);
                    fields.any(|field| self.any_type(&field.ty, classes + 1, test))
                }
                _ => false,
            }
    }
}

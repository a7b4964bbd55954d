//! Whether a value is of a type.

use crate::{Api, ArrayType, ClassKind, Fields, Signature, Type, Value};

/// A class may be its own base in a source that does not run, so only so many are followed.
const MOST_BASES: usize = 6;

impl Api {
    /// Whether the value, with all that it holds, is of the type.
    pub fn has_type(&self, value: &Value, ty: &Type) -> bool {
        let all =
            |items: &[Value], item: &Type| items.iter().all(|value| self.has_type(value, item));
        match (value, ty) {
            (_, Type::Any | Type::Unsupported(_)) => true,
            (_, Type::Union(options)) => options.iter().any(|option| self.has_type(value, option)),
            (Value::Built(built), Type::Built(class, plain)) => {
                built.class == *class && self.has_type(&built.value, plain)
            }
            (Value::Built(built), Type::Class(class)) => {
                self.descends(&built.class, class, MOST_BASES)
            }
            (Value::Built(built), _) => self.has_type(&built.value, ty),
            (_, Type::Literal(values)) => values.contains(value),
            (
                Value::List(items) | Value::Tuple(items) | Value::Iter(items),
                Type::List(item) | Type::TupleOf(item) | Type::Iter(item),
            )
            | (Value::Set(items), Type::Set(item)) => all(items, item),
            (Value::Tuple(items), Type::Tuple(types)) => {
                items.len() == types.len()
                    && items.iter().zip(types).all(|(item, ty)| self.has_type(item, ty))
            }
            (Value::Dict(pairs), Type::Dict(keys, values)) => pairs
                .iter()
                .all(|(key, value)| self.has_type(key, keys) && self.has_type(value, values)),
            (Value::Array(array), Type::Array(ty)) => ty.and(ArrayType::of(array)).is_some(),
            (Value::Dict(_), Type::Class(name)) => {
                self.classes.get(name).is_some_and(|class| class.kind == ClassKind::TypedDict)
            }
            (Value::New(new), Type::Callable(result)) => {
                let results = crate::stand_ins::results(new);
                !results.is_empty() && all(results, result)
            }
            (Value::New(new), Type::Class(name)) => {
                let init = self.constructor(&new.class);
                self.descends(&new.class, name, MOST_BASES)
                    && init.is_none_or(|init| self.arguments_fit(&new.args, init))
            }
            _ => Type::of(value) == *ty,
        }
    }

    fn descends(&self, class: &str, base: &str, steps: usize) -> bool {
        let bases = self.classes.get(class).map_or(&[][..], |class| &class.bases);
        class == base
            || (steps > 0 && bases.iter().any(|parent| self.descends(parent, base, steps - 1)))
    }

    /// Whether each argument is of the type of its parameter, or is its default.
    pub fn arguments_fit(&self, args: &Fields, signature: &Signature) -> bool {
        signature.params.iter().all(|param| {
            let is_default = |value| param.default.as_ref() == Some(value);
            args.get(&param.name).is_none_or(|value| {
                is_default(value) || self.has_type(value, &param.argument_type())
            })
        })
    }
}

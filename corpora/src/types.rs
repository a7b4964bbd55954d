//! The types of Python values, as far as they guide inputs and bindings.

use std::fmt::{self, Display, Formatter};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ArrayType, Dtype, Scalar, Value, short_name, stand_ins};

/// A type, with aliases resolved. Abstract hints take their commonest concrete form: `Sequence[int]`
/// is a list, `Mapping` a dict, and a `TypeVar` its bound or [`Type::Any`].
#[derive(
    Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    /// Nothing is known.
    #[default]
    Any,
    None,
    Bool,
    Int,
    Float,
    Str,
    Bytes,
    Scalar(Scalar),
    List(Box<Type>),
    Tuple(Vec<Type>),
    /// `tuple[T, ...]`.
    TupleOf(Box<Type>),
    Set(Box<Type>),
    Dict(Box<Type>, Box<Type>),
    /// An iterator or a generator.
    Iter(Box<Type>),
    Array(ArrayType),
    /// Build it with [`Type::union`].
    Union(Vec<Type>),
    Literal(Vec<Value>),
    /// A key of [`crate::Api::classes`], or the class of a file object or a connection.
    Class(String),
    /// A class whose instances are built from values of another type: see [`crate::Built`].
    Built(String, Box<Type>),
    /// A function that pyrity can make, with the type of its result.
    Callable(Box<Type>),
    /// A hint of which no value can be stored, as written.
    Unsupported(String),
}

impl Type {
    /// The type that admits all of `options`. Containers of one kind merge, and `Any` yields to
    /// whatever says more.
    pub fn union(options: impl IntoIterator<Item = Type>) -> Self {
        let mut merged: Vec<Type> = Vec::new();
        for option in options {
            for option in option.options().iter().filter(|option| !option.is_any()) {
                match merged
                    .iter_mut()
                    .find_map(|known| known.merge(option).map(|both| (known, both)))
                {
                    Some((known, both)) => *known = both,
                    None => merged.push(option.clone()),
                }
            }
        }
        match merged.len() {
            0 | 1 => merged.pop().unwrap_or_default(),
            _ => Self::Union(merged),
        }
    }

    fn merge(&self, other: &Self) -> Option<Self> {
        let both = |a: &Self, b: &Self| Self::union([a.clone(), b.clone()]);
        Some(match (self, other) {
            (Self::List(a), Self::List(b)) => Self::List(both(a, b).into()),
            (Self::Set(a), Self::Set(b)) => Self::Set(both(a, b).into()),
            (Self::Dict(a, x), Self::Dict(b, y)) => {
                Self::Dict(both(a, b).into(), both(x, y).into())
            }
            (Self::Tuple(a), Self::Tuple(b)) if a.len() == b.len() => {
                Self::Tuple(a.iter().zip(b).map(|(a, b)| both(a, b)).collect())
            }
            (Self::Array(a), Self::Array(b)) => Self::Array(a.and(*b)?),
            (Self::Built(class, a), Self::Built(other, b)) if class == other => {
                Self::Built(class.clone(), both(a, b).into())
            }
            _ if self == other => self.clone(),
            _ => return None,
        })
    }

    /// The union with the types of the arguments that were `seen`. Their arrays also tell how many
    /// dimensions those of another dtype have.
    #[must_use]
    pub fn with_seen(&self, seen: &Type) -> Self {
        let dimensions = seen.options().iter().find_map(|option| match option {
            Self::Array(array) => array.dimensions,
            _ => None,
        });
        let all = Self::union([self.clone(), seen.clone()]);
        Self::union(all.options().iter().map(|option| match option {
            Self::Array(array) => {
                Self::Array(ArrayType { dimensions: array.dimensions.or(dimensions), ..*array })
            }
            other => other.clone(),
        }))
    }

    /// Whether it leaves something open that the values of a call would tell.
    pub fn is_vague(&self) -> bool {
        match self {
            Self::Array(array) => array.is_vague(),
            _ => self.is_any() || self.parts().into_iter().any(Self::is_vague),
        }
    }

    /// The members of a union, or the type alone.
    pub fn options(&self) -> &[Type] {
        match self {
            Self::Union(options) => options,
            _ => std::slice::from_ref(self),
        }
    }

    /// The types directly inside this one.
    pub fn parts(&self) -> Vec<&Type> {
        match self {
            Self::List(item) | Self::TupleOf(item) | Self::Set(item) | Self::Iter(item) => {
                vec![item]
            }
            Self::Built(_, plain) => vec![plain],
            Self::Dict(key, value) => vec![key, value],
            Self::Tuple(parts) | Self::Union(parts) => parts.iter().collect(),
            _ => Vec::new(),
        }
    }

    /// With each part replaced for which `replacement` has a type.
    #[must_use]
    pub fn replaced(&self, replacement: &dyn Fn(&Type) -> Option<Type>) -> Self {
        let inner = |ty: &Self| ty.replaced(replacement);
        replacement(self).unwrap_or_else(|| match self {
            Self::List(item) => Self::List(inner(item).into()),
            Self::TupleOf(item) => Self::TupleOf(inner(item).into()),
            Self::Set(item) => Self::Set(inner(item).into()),
            Self::Iter(item) => Self::Iter(inner(item).into()),
            Self::Dict(key, value) => Self::Dict(inner(key).into(), inner(value).into()),
            Self::Tuple(parts) => Self::Tuple(parts.iter().map(inner).collect()),
            Self::Union(options) => Self::union(options.iter().map(inner)),
            _ => self.clone(),
        })
    }

    /// The type of the values that the port gets.
    #[must_use]
    pub fn plain(&self) -> Self {
        self.replaced(&|ty| if let Self::Built(_, plain) = ty { Some(plain.plain()) } else { None })
    }

    /// The arrays that it is, may be or holds.
    pub fn arrays(&self) -> Vec<ArrayType> {
        match self {
            Self::Array(array) => vec![*array],
            _ => self.parts().into_iter().flat_map(Self::arrays).collect(),
        }
    }

    /// Those that its arrays may have, if it is a hint. One without arrays rules out none.
    pub fn allowed_dtypes(&self) -> Vec<Dtype> {
        let arrays = self.arrays();
        let allows = |array: &ArrayType, dtype| match array.names_a_dtype() {
            true => array.dtype == Some(dtype),
            false => Dtype::within(array.family).contains(&dtype),
        };
        let all = Dtype::ALL.into_iter();
        all.filter(|&dtype| arrays.is_empty() || arrays.iter().any(|it| allows(it, dtype)))
            .collect()
    }

    /// The dtype of an array in the value, if this type has only arrays of others.
    pub fn strange_dtype(&self, value: &Value) -> Option<Dtype> {
        let known = self.arrays();
        let is_strange = |dtype: &Dtype| known.iter().all(|it| it.usual_dtype() != *dtype);
        known.first().and_then(|_| value.dtypes().into_iter().find(is_strange))
    }

    pub fn is_any(&self) -> bool {
        *self == Self::Any
    }

    /// The type that a value shows.
    pub fn of(value: &Value) -> Self {
        let of_all = |items: &[Value]| Box::new(Self::union(items.iter().map(Self::of)));
        match value {
            Value::None => Self::None,
            Value::Bool(_) => Self::Bool,
            Value::Int(_) => Self::Int,
            Value::Float(_) => Self::Float,
            Value::Str(_) | Value::Surrogates(_) | Value::Digest(_) => Self::Str,
            Value::Bytes(_) => Self::Bytes,
            Value::List(items) | Value::Unordered(items) => Self::List(of_all(items)),
            Value::Tuple(items) => Self::Tuple(items.iter().map(Self::of).collect()),
            Value::Set(items) => Self::Set(of_all(items)),
            Value::Iter(items) | Value::Cut(items) => Self::Iter(of_all(items)),
            Value::Dict(pairs) | Value::OrderedDict(pairs) => Self::Dict(
                Self::union(pairs.iter().map(|(key, _)| Self::of(key))).into(),
                Self::union(pairs.iter().map(|(_, value)| Self::of(value))).into(),
            ),
            Value::Scalar(kind, _) => Self::Scalar(*kind),
            Value::Array(array) => Self::Array(ArrayType::of(array)),
            Value::Member(member) => Self::Class(member.class.clone()),
            Value::Object(object) => Self::Class(object.class.clone()),
            Value::New(new) if new.class == stand_ins::FUNCTION => {
                Self::Callable(of_all(stand_ins::results(new)))
            }
            Value::New(new) => Self::Class(new.class.clone()),
            Value::Built(built) if built.zone.is_none() => {
                Self::Built(built.class.clone(), Self::of(&built.value).into())
            }
            Value::Built(built) => Self::of(&built.value),
            Value::Opaque(name) => Self::Unsupported(name.clone()),
        }
    }
}

fn joined(items: &[impl Display], separator: &str) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(separator)
}

/// The type as a Python hint.
impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any => f.write_str("Any"),
            Self::None => f.write_str("None"),
            Self::Bool => f.write_str("bool"),
            Self::Int => f.write_str("int"),
            Self::Float => f.write_str("float"),
            Self::Str => f.write_str("str"),
            Self::Bytes => f.write_str("bytes"),
            Self::Scalar(Scalar::Offset) => f.write_str("timezone"),
            Self::Scalar(Scalar::Zone) => f.write_str("ZoneInfo"),
            Self::Scalar(Scalar::Uuid) => f.write_str("UUID"),
            Self::Scalar(kind @ (Scalar::Decimal | Scalar::Fraction | Scalar::Path)) => {
                write!(f, "{kind:?}")
            }
            Self::Scalar(kind) => f.write_str(&format!("{kind:?}").to_lowercase()),
            Self::List(item) => write!(f, "list[{item}]"),
            Self::Tuple(items) => write!(f, "tuple[{}]", joined(items, ", ")),
            Self::TupleOf(item) => write!(f, "tuple[{item}, ...]"),
            Self::Set(item) => write!(f, "set[{item}]"),
            Self::Dict(key, value) => write!(f, "dict[{key}, {value}]"),
            Self::Iter(item) => write!(f, "Iterator[{item}]"),
            Self::Array(array) => array.fmt(f),
            Self::Union(options) => f.write_str(&joined(options, " | ")),
            Self::Literal(values) => write!(f, "Literal[{}]", joined(values, ", ")),
            Self::Class(name) | Self::Built(name, _) => f.write_str(short_name(name)),
            Self::Callable(result) => write!(f, "Callable[..., {result}]"),
            Self::Unsupported(hint) => f.write_str(hint),
        }
    }
}

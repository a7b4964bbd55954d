//! Reads type hints, following aliases, `NewType` and `TypeVar`.

use pyrity_corpora::{Api, ArrayType, ClassKind, Dtype, Family, Scalar, Type, Value, short_name};

use crate::eval::{Evaluator, numpy_name};
use crate::names::{MAX_ALIASES, Meaning, Names, owner};
use crate::syntax::{self, Expr};

/// How many parts of one hint are read, aliases opened up. The rest is `Any`.
const MAX_PARTS: u32 = 400;
/// Far below the depth at which a stored type could not be read back.
const MAX_DEPTH: u32 = 24;
/// The functions of `typing` that make a type.
const TYPE_MAKERS: [&str; 5] = ["NewType", "TypeVar", "TypeAliasType", "ParamSpec", "TypeVarTuple"];

pub struct Hints<'a> {
    names: &'a dyn Names,
    api: &'a Api,
    /// What `Self` means.
    pub own_class: Option<&'a str>,
    pub generics: &'a [(String, Expr)],
    /// For a hint of the config. Those of the source are adapted once they are all read.
    pub adapted: Option<&'a crate::manifest::Adapted>,
    /// The first name that stands for no type.
    pub unknown: Option<String>,
    open_aliases: Vec<String>,
    parts: u32,
    depth: u32,
}

impl<'a> Hints<'a> {
    pub fn new(names: &'a dyn Names, api: &'a Api) -> Self {
        Self {
            names,
            api,
            own_class: None,
            generics: &[],
            adapted: None,
            unknown: None,
            open_aliases: Vec::new(),
            parts: 0,
            depth: 0,
        }
    }

    /// The type of a hint that is written in the module or class `scope`.
    pub fn read(&mut self, scope: &str, hint: &Expr) -> Type {
        self.parts = if self.depth == 0 { 0 } else { self.parts + 1 };
        if self.parts > MAX_PARTS || self.depth > MAX_DEPTH {
            return Type::Any;
        }
        self.depth += 1;
        let ty = match hint {
            Expr::None => Type::None,
            Expr::Str(text) => {
                syntax::expression(text).map(|inner| self.read(scope, &inner)).unwrap_or_default()
            }
            Expr::Binary(left, operator, right) if operator == "|" => {
                either(vec![self.read(scope, left), self.read(scope, right)])
            }
            Expr::Index(generic, arguments) => self.named(scope, generic, arguments),
            Expr::Call(..) => self.made(scope, hint),
            _ => self.named(scope, hint, &[]),
        };
        self.depth -= 1;
        ty
    }

    /// Whether an expression makes a type and no data, as the value of an alias does.
    pub fn is_type(&mut self, scope: &str, expr: &Expr) -> bool {
        let meaning = match expr {
            Expr::Index(generic, _) => {
                // The index of an enum is one of its members.
                let class = self.names.path(scope, generic);
                let class = class.and_then(|class| self.api.classes.get(class.name()));
                return class.is_none_or(|class| class.kind != ClassKind::Enum)
                    && self.is_type(scope, generic);
            }
            Expr::Binary(left, operator, right) if operator == "|" => {
                return self.is_type(scope, left) || self.is_type(scope, right);
            }
            Expr::Call(..) => return TYPE_MAKERS.contains(&expr.word()),
            _ => self.names.path(scope, expr),
        };
        match meaning {
            Some(Meaning::Class(_)) => true,
            Some(Meaning::Data(alias, assign)) if self.open_aliases.len() <= MAX_ALIASES => {
                self.open_aliases.push(alias.clone());
                let is_type = assign.value.iter().any(|value| self.is_type(owner(&alias), value));
                self.open_aliases.pop();
                is_type
            }
            Some(Meaning::External(_) | Meaning::Unbound(_)) => {
                self.unknown = None;
                self.read(scope, expr);
                self.unknown.is_none()
            }
            _ => false,
        }
    }

    fn made(&mut self, scope: &str, call: &Expr) -> Type {
        let positional =
            call.arguments().iter().skip(1).filter(|argument| argument.keyword.is_none());
        match call.word() {
            word if TYPE_MAKERS.contains(&word) => {
                let options =
                    positional.map(|argument| &argument.value).chain(call.keyword("bound"));
                either(options.map(|option| self.read(scope, option)).collect())
            }
            word => plain(word).unwrap_or_default(),
        }
    }

    fn named(&mut self, scope: &str, name: &Expr, arguments: &[Expr]) -> Type {
        if let Some((_, bound)) = self.generics.iter().find(|(generic, _)| generic == name.word()) {
            return self.read(scope, bound);
        }
        let mut adapted = self.adapted.into_iter().flatten();
        if let Some((_, built)) = adapted.find(|(class, _)| short_name(class) == name.word()) {
            return built.clone();
        }
        match self.names.path(scope, name) {
            Some(Meaning::Class(class) | Meaning::External(class))
                if self.api.classes.contains_key(&class) =>
            {
                Type::Class(class)
            }
            Some(Meaning::Data(alias, _))
                if self.open_aliases.contains(&alias) || self.open_aliases.len() > MAX_ALIASES =>
            {
                Type::Any
            }
            Some(Meaning::Data(alias, assign)) => match &assign.value {
                Some(other @ (Expr::Name(_) | Expr::Attribute(..))) if !arguments.is_empty() => {
                    self.generic(scope, other.word(), arguments).unwrap_or_default()
                }
                Some(value) => {
                    self.open_aliases.push(alias.clone());
                    let ty = self.read(owner(&alias), value);
                    self.open_aliases.pop();
                    ty
                }
                None => Type::Any,
            },
            Some(meaning)
                if let Some("dtype" | "typing.DTypeLike") = numpy_name(meaning.name()) =>
            {
                let names =
                    arguments.first().and_then(|it| self.dtype_names(scope, it, MAX_ALIASES));
                let only = names.filter(|it| it.len() == 1);
                dtypes("numpy.dtype", only.and_then(|it| Dtype::hinted(&it[0])))
            }
            Some(meaning)
                if matches!(short_name(meaning.name()), "type" | "Type")
                    && let Some(Meaning::External(class)) =
                        arguments.first().and_then(|class| self.names.path(scope, class))
                    && let Some(dtype) = numpy_name(&class).and_then(Dtype::hinted) =>
            {
                dtypes("numpy.generic", Some(dtype))
            }
            Some(meaning)
                if let Some(dtype) = numpy_name(meaning.name()).and_then(Dtype::hinted) =>
            {
                dtype.item()
            }
            Some(meaning) => {
                self.generic(scope, short_name(meaning.name()), arguments).unwrap_or_else(|| {
                    self.unknown.get_or_insert_with(|| meaning.name().to_owned());
                    match meaning {
                        Meaning::External(name) => Type::Unsupported(name),
                        _ => Type::Any,
                    }
                })
            }
            None => Type::Any,
        }
    }

    fn generic(&mut self, scope: &str, word: &str, arguments: &[Expr]) -> Option<Type> {
        let mut argument = |index: usize| {
            arguments.get(index).map(|hint| self.read(scope, hint)).unwrap_or_default()
        };
        Some(match word {
            "list" | "List" | "Sequence" | "MutableSequence" | "Iterable" | "Collection"
            | "Reversible" | "Container" | "Sized" | "deque" | "Deque" => {
                Type::List(argument(0).into())
            }
            "set" | "frozenset" | "Set" | "FrozenSet" | "AbstractSet" | "MutableSet" => {
                Type::Set(argument(0).into())
            }
            "Iterator" | "Generator" | "AsyncIterator" | "AsyncGenerator" => {
                Type::Iter(argument(0).into())
            }
            "dict" | "Dict" | "Mapping" | "MutableMapping" | "OrderedDict" | "defaultdict"
            | "DefaultDict" | "MappingProxyType" => {
                Type::Dict(argument(0).into(), argument(1).into())
            }
            "Counter" => Type::Dict(argument(0).into(), Type::Int.into()),
            "tuple" | "Tuple" => match arguments {
                [] | [_, Expr::Ellipsis] => Type::TupleOf(argument(0).into()),
                [Expr::Tuple(none)] if none.is_empty() => Type::Tuple(Vec::new()),
                _ => Type::Tuple((0..arguments.len()).map(argument).collect()),
            },
            "NDArray" => self.array(scope, arguments.first(), None),
            "ndarray" | "ArrayLike" => {
                let axes =
                    if let Type::Tuple(axes) = argument(0) { Some(axes.len()) } else { None };
                self.array(scope, arguments.get(1), axes)
            }
            "Optional" => either(vec![argument(0), Type::None]),
            "Union" => either((0..arguments.len()).map(argument).collect()),
            "Annotated" | "Final" | "ClassVar" | "InitVar" | "Required" | "NotRequired"
            | "ReadOnly" | "Awaitable" => argument(0),
            "Coroutine" => argument(2),
            "Literal" => self.literal(scope, arguments),
            "Self" => self.own_class.map(|class| Type::Class(class.to_owned())).unwrap_or_default(),
            _ => return plain(word),
        })
    }

    fn array(&self, scope: &str, dtype: Option<&Expr>, dimensions: Option<usize>) -> Type {
        let array = |name: &String| {
            let (dtype, family) = (Dtype::hinted(name), Family::named(name));
            Type::Array(ArrayType { dtype, dimensions, family })
        };
        let names = dtype.and_then(|hint| self.dtype_names(scope, hint, MAX_ALIASES));
        Type::union(names.unwrap_or(vec![String::new()]).iter().map(array))
    }

    /// From `np.float32`, `np.dtype[np.float32]`, a union of such, or an alias or a type variable of one.
    fn dtype_names(&self, scope: &str, hint: &Expr, depth: usize) -> Option<Vec<String>> {
        let inner = |scope: &str, hint: &Expr| self.dtype_names(scope, hint, depth.checked_sub(1)?);
        let each = |hints: Vec<&Expr>| {
            let names =
                hints.into_iter().map(|it| self.dtype_names(scope, it, depth.checked_sub(2)?));
            Some(names.collect::<Option<Vec<_>>>()?.concat())
        };
        match hint {
            Expr::Index(generic, given) if generic.word() == "dtype" => {
                inner(scope, given.first()?)
            }
            Expr::Index(generic, given) if generic.word() == "Union" => {
                each(given.iter().collect())
            }
            Expr::Index(generic, _) => inner(scope, generic),
            Expr::Binary(left, operator, right) if operator == "|" => each(vec![left, right]),
            Expr::Call(..) => inner(scope, hint.keyword("bound")?),
            _ if let Some((_, bound)) = self.generics.iter().find(|it| it.0 == hint.word()) => {
                inner(scope, bound)
            }
            _ => match self.names.path(scope, hint)? {
                Meaning::Data(alias, assign) => inner(owner(&alias), assign.value.as_ref()?),
                other => Some(vec![short_name(other.name()).into()]),
            },
        }
    }

    fn literal(&mut self, scope: &str, arguments: &[Expr]) -> Type {
        let (mut values, mut options) = (Vec::new(), Vec::new());
        for argument in arguments {
            match Evaluator::new(self.names, self.api, scope).value(argument) {
                Some(Value::None) | None => options.push(self.read(scope, argument)),
                Some(value) => values.push(value),
            }
        }
        options.splice(0..0, (!values.is_empty()).then_some(Type::Literal(values)));
        either(options)
    }
}

/// A dtype as an argument, which the port gets as its name. A hint that names none takes the commonest.
fn dtypes(class: &str, named: Option<Dtype>) -> Type {
    let common = vec![Dtype::Float64, Dtype::Float32, Dtype::Int64, Dtype::Int32, Dtype::UInt8];
    let names = named.map_or(common, |dtype| vec![dtype]).into_iter();
    let names = names.map(|dtype| Value::Str(dtype.to_string())).collect();
    Type::Built(class.into(), Type::Literal(names).into())
}

/// A hint's union, which unlike [`Type::union`] admits anything if one of its options does.
pub fn either(options: Vec<Type>) -> Type {
    if options.iter().any(Type::is_any) { Type::Any } else { Type::union(options) }
}

fn plain(word: &str) -> Option<Type> {
    Some(match word {
        "Any" | "object" | "Hashable" | "NoReturn" | "Never" | "TypeAlias" | "Unpack" => Type::Any,
        "None" | "NoneType" => Type::None,
        "bool" | "TypeGuard" | "TypeIs" | "StrictBool" => Type::Bool,
        "int" | "SupportsInt" | "SupportsIndex" | "Integral" | "StrictInt" | "PositiveInt"
        | "NonNegativeInt" | "conint" => Type::Int,
        "float" | "SupportsFloat" | "Real" | "StrictFloat" | "PositiveFloat"
        | "NonNegativeFloat" | "confloat" => Type::Float,
        "Number" => Type::union([Type::Int, Type::Float]),
        "str" | "Text" | "LiteralString" | "StrictStr" | "EmailStr" | "constr" => Type::Str,
        "bytes" | "bytearray" | "ByteString" | "Buffer" | "ReadableBuffer" => Type::Bytes,
        "AnyStr" => Type::union([Type::Str, Type::Bytes]),
        "complex" => Type::Scalar(Scalar::Complex),
        "Decimal" | "condecimal" => Type::Scalar(Scalar::Decimal),
        "Fraction" | "Rational" => Type::Scalar(Scalar::Fraction),
        "date" => Type::Scalar(Scalar::Date),
        "time" => Type::Scalar(Scalar::Time),
        "datetime" => Type::Scalar(Scalar::DateTime),
        "timezone" => Type::Scalar(Scalar::Offset),
        "ZoneInfo" => Type::Scalar(Scalar::Zone),
        "tzinfo" => Type::union([Scalar::Offset, Scalar::Zone].map(Type::Scalar)),
        "timedelta" => Type::Scalar(Scalar::TimeDelta),
        "UUID" | "UUID4" => Type::Scalar(Scalar::Uuid),
        "Path" | "PosixPath" | "PurePath" | "PurePosixPath" | "PathLike" | "StrPath" => {
            Type::Scalar(Scalar::Path)
        }
        "Callable" | "callable" | "type" | "Type" | "range" | "slice" | "memoryview" => {
            Type::Unsupported(word.to_owned())
        }
        _ if word.ends_with("Error") || word.ends_with("Exception") => {
            Type::Unsupported(word.to_owned())
        }
        _ => return None,
    })
}

/// The types directly inside one.
pub fn inner_types(ty: &Type) -> Vec<&Type> {
    match ty {
        Type::List(item) | Type::TupleOf(item) | Type::Set(item) | Type::Iter(item) => vec![item],
        Type::Built(_, plain) => vec![plain],
        Type::Dict(key, value) => vec![key, value],
        Type::Tuple(items) | Type::Union(items) => items.iter().collect(),
        _ => Vec::new(),
    }
}

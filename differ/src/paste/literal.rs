//! Values and calls as Rust expressions. What is not sure to compile is not written.

use heck::ToSnakeCase;
use pyrity_corpora::{Api, Array, Fields, Layout, Value, fold_name};

use super::Recipe;
use super::Shape;
use super::scalar::{moment, scalar};
use super::shape::Own;
use crate::table::Table;

/// The variables that a test has for its own ends.
const TAKEN: [&str; 5] = ["o", "result", "value", "expected", "items"];

pub struct LiteralWriter<'a> {
    pub table: &'a Table,
    pub api: &'a Api,
    /// That of the build which the input has run on.
    cast: Option<usize>,
    /// The statements so far.
    pub lines: Vec<String>,
    /// Those that hold what is lent to a call, since its result may borrow from it.
    variables: Vec<String>,
    /// The Python parameter that is being written, which names its variables.
    param: String,
}

/// A written call.
pub struct Written {
    pub expression: String,
    /// Each Python parameter that it may change, with its variable and the type of that.
    pub lent: Vec<(String, String, Shape)>,
}

impl<'a> LiteralWriter<'a> {
    pub fn new(table: &'a Table, api: &'a Api, cast: Option<usize>) -> Self {
        Self { table, api, cast, lines: Vec::new(), variables: Vec::new(), param: String::new() }
    }

    pub fn recipe(&self, function: &str) -> Option<&'a Recipe> {
        Some(self.table.callable(function)?.build(self.cast)?.1)
    }

    /// `receiver` stands for the instance, if the call takes one.
    pub fn call(&mut self, function: &str, args: &Fields, receiver: &str) -> Option<Written> {
        let (signature, callable) =
            (self.api.functions.get(function)?, self.table.callable(function)?);
        let recipe = self.recipe(function).filter(|it| it.is_plain && callable.is_public)?;
        let (args, mut arguments, mut lent) =
            (signature.with_defaults(args), Vec::new(), Vec::new());
        for argument in &recipe.arguments {
            let (name, shape) = (&signature.params.get(argument.param)?.name, &argument.shape);
            self.param = name.to_snake_case();
            let literal = self.literal(args.get(name)?, shape)?;
            if let Shape::Reference { unique: true, to } = shape {
                lent.push((name.clone(), self.variables.last()?.clone(), (**to).clone()));
            }
            arguments.push(match argument.is_inferred || literal.starts_with('"') {
                true => literal,
                false => format!("std::convert::identity::<{shape}>({literal})"),
            });
        }
        let expression = recipe.expression.replace("(__this).", "o.").replace("__this", receiver);
        let mut pieces = expression.split("__a");
        let start = pieces.next()?.to_owned();
        let expression = pieces.try_fold(start, |text, piece| {
            let rest = piece.trim_start_matches(|char: char| char.is_ascii_digit());
            let number: usize = piece[..piece.len() - rest.len()].parse().ok()?;
            Some(text + arguments.get(number)? + rest)
        })?;
        Some(Written { expression, lent })
    }

    /// A call that makes an instance, with `Ok` and `Some` taken off, and the type of that.
    pub fn instance(&mut self, function: &str, args: &Fields) -> Option<(String, &'a Own)> {
        let mut made = self.call(function, args, "")?.expression;
        let mut shape = &self.recipe(function)?.returns;
        while let Some((variant, inner)) = shape.wrapped() {
            // An error need not be `Debug`.
            made += if variant == "Ok" { ".ok().unwrap()" } else { ".unwrap()" };
            shape = inner;
        }
        if let Shape::Own(own) = shape { Some((made, own)) } else { None }
    }

    /// `None` if no expression is known that makes the value.
    pub fn literal(&mut self, value: &Value, shape: &Shape) -> Option<String> {
        match (shape, value) {
            (_, Value::Built(built)) => self.literal(&built.value, shape),
            (Shape::Reference { to, unique: false }, _) if to.is_str() => {
                let string = scalar(value, &Shape::Foreign("String".into(), Vec::new()))?;
                string.strip_suffix(".to_string()").map(String::from)
            }
            (Shape::Reference { to, unique }, _) => self.lend(value, to, *unique),
            (Shape::Tuple(parts), Value::None) if parts.is_empty() => Some("()".into()),
            (Shape::Tuple(parts), Value::Tuple(items) | Value::List(items))
                if parts.len() == items.len() =>
            {
                let written = items.iter().zip(parts).map(|(item, part)| self.literal(item, part));
                let written = written.collect::<Option<Vec<_>>>()?.join(", ");
                Some(format!("({written}{})", if parts.len() == 1 { "," } else { "" }))
            }
            (Shape::Own(own), _) => self.own(value, own),
            (Shape::Adapted(adapted), _) => adapted.literal(self, value),
            (Shape::Foreign(path, _), _) => self.foreign(value, shape, path),
            _ => None,
        }
    }

    fn lend(&mut self, value: &Value, to: &Shape, unique: bool) -> Option<String> {
        let (mut name, mutability) = (self.param.clone(), if unique { "mut " } else { "" });
        let (owned, whole) = match (to, to.foreign()) {
            (Shape::Slice(item), _) => {
                (Shape::Foreign("Vec".into(), vec![(**item).clone()]), "[..]")
            }
            (_, Some(("std", "Path", _))) if !unique => {
                (Shape::Foreign("std::path::PathBuf".into(), Vec::new()), ".as_path()")
            }
            _ => (to.clone(), ""),
        };
        let literal = self.literal(value, &owned)?;
        if syn::parse_str::<syn::Ident>(&name).is_err() {
            name = "argument".into();
        }
        while TAKEN.contains(&&*name) || self.variables.contains(&name) {
            name += "_2";
        }
        self.lines.push(format!("let {mutability}{name} = {literal};"));
        self.variables.push(name.clone());
        let borrow = if whole.starts_with('.') { "" } else { "&" };
        Some(format!("{borrow}{mutability}{name}{whole}"))
    }

    fn foreign(&mut self, value: &Value, shape: &Shape, path: &str) -> Option<String> {
        Some(match (shape.foreign()?, value) {
            (("std", "Option", _), Value::None) => "None".into(),
            (("std", "Option", [inner]), _) => format!("Some({})", self.literal(value, inner)?),
            (("std", "Vec", [item]), _) => format!("vec![{}]", self.items(value, item)?.join(", ")),
            (("std", "IntoIter", [item]), _) if path == "std::vec::IntoIter" => {
                format!("vec![{}].into_iter()", self.items(value, item)?.join(", "))
            }
            (("std", "VecDeque", [item]), _) => {
                format!("{path}::from([{}])", self.items(value, item)?.join(", "))
            }
            (("std", "HashSet" | "BTreeSet", [item]) | ("indexmap", "IndexSet", [item]), _) => {
                self.collected(value, item, path)?
            }
            (
                ("std", "HashMap" | "BTreeMap", pair @ [_, _])
                | ("indexmap", "IndexMap", pair @ [_, _]),
                _,
            ) => self.collected(value, &Shape::Tuple(pair.to_vec()), path)?,
            (("std", "Box" | "Rc" | "Arc" | "Cow", [inner]), Value::Str(text))
                if inner.is_str() =>
            {
                format!("{path}::<str>::from({text:?})")
            }
            (("std", "Box" | "Rc" | "Arc", [inner]), _) => {
                format!("{path}::new({})", self.literal(value, inner)?)
            }
            (("ndarray", name, [element, ..]), _) => self.array(value, name, element)?,
            _ => scalar(value, shape).or_else(|| moment(value, shape))?,
        })
    }

    /// A set or a map. The standard ones are written in one order, since theirs is no part of them.
    fn collected(&mut self, value: &Value, item: &Shape, path: &str) -> Option<String> {
        let mut items = self.items(value, item)?;
        if !path.starts_with("indexmap") {
            items.sort();
            items.dedup();
        }
        Some(format!("{path}::from([{}])", items.join(", ")))
    }

    fn own(&mut self, value: &Value, own: &Own) -> Option<String> {
        match (value, &own.fields[..]) {
            (Value::New(new), _) => {
                let (made, ty) = self.instance(&format!("{}.__init__", new.class), &new.args)?;
                (ty.path == own.path).then_some(made)
            }
            _ if let Some(unit) = variant(own, value) => {
                // A text that names a variant may be meant for another that holds any text.
                own.wrapper(value).is_none().then_some(unit)
            }
            _ if !own.variants.is_empty() => {
                let (variant, inner) = own.wrapper(value).filter(|_| !own.has_conversions)?;
                Some(format!("{variant}({})", self.literal(value, inner)?))
            }
            (_, [(name, inner)]) if own.is_open && name == "0" => {
                Some(format!("{}({})", own.path, self.literal(value, inner)?))
            }
            (Value::Dict(pairs), fields) if own.is_open => {
                let field = |(name, shape): &(String, Shape)| {
                    let found = entry(pairs, name).unwrap_or(&Value::None);
                    Some(format!("{name}: {}", self.literal(found, shape)?))
                };
                let fields = fields.iter().map(field).collect::<Option<Vec<_>>>()?;
                Some(format!("{} {{ {} }}", own.path, fields.join(", ")))
            }
            _ => None,
        }
    }

    /// One of ndarray's, by the name of its type.
    fn array(&mut self, value: &Value, name: &str, element: &Shape) -> Option<String> {
        let kind = name.trim_end_matches(|char: char| char == 'D' || char.is_ascii_digit());
        let (owned, view) = match kind {
            _ if kind == name => return None,
            "Array" => (name.to_owned(), ""),
            "ArrayView" => (name.replace("View", ""), ".view()"),
            "ArrayViewMut" => (name.replace("ViewMut", ""), ".view_mut()"),
            _ => return None,
        };
        if !view.is_empty() {
            let owned = Shape::Foreign(format!("ndarray::{owned}"), vec![element.clone()]);
            // The fault may lie in how the port reads the memory.
            let (stored, turned) = match value {
                Value::Array(array) if array.layout() == Layout::Columns => {
                    (&array.transposed().into(), ".reversed_axes()")
                }
                Value::Array(array) if array.layout() != Layout::Rows => return None,
                _ => (value, ""),
            };
            self.lend(stored, &owned, view == ".view_mut()")?;
            let is_readable = turned.is_empty() || view == ".view()";
            return is_readable.then_some(format!("{}{view}{turned}", self.variables.last()?));
        }
        let array = Array::of(value, None)?;
        let items = self.items(&Value::List(array.items().into()), element)?.join(", ");
        let (shape, rank) = (array.shape(), &name[kind.len()..]);
        let shape = match rank {
            "D" => format!("ndarray::IxDyn(&{shape:?})"),
            _ if rank == shape.len().to_string() => format!("{shape:?}"),
            _ => return None,
        };
        Some(format!(
            "ndarray::{name}::<{element}>::from_shape_vec({shape}, vec![{items}]).unwrap()"
        ))
    }

    fn items(&mut self, value: &Value, shape: &Shape) -> Option<Vec<String>> {
        items(value)?.iter().map(|item| self.literal(item, shape)).collect()
    }
}

/// What iterating over a value gives, but with a dict's values beside its keys.
pub fn items(value: &Value) -> Option<Vec<Value>> {
    Some(match value {
        Value::List(items) | Value::Tuple(items) | Value::Set(items) | Value::Iter(items) => {
            items.clone()
        }
        Value::Array(array) => return items(&array.nested()),
        Value::Bytes(bytes) => bytes.iter().copied().map(Value::int).collect(),
        _ => {
            let pairs = value.pairs()?.iter().cloned();
            pairs.map(|(key, item)| Value::Tuple(vec![key, item])).collect()
        }
    })
}

/// What a dict has for a Rust field.
pub fn entry<'v>(pairs: &'v [(Value, Value)], field: &str) -> Option<&'v Value> {
    let is_it = |key: &Value| matches!(key, Value::Str(key) if is_field(key, field));
    pairs.iter().find(|(key, _)| is_it(key)).map(|(_, value)| value)
}

pub fn is_field(python: &str, rust: &str) -> bool {
    fold_name(python) == fold_name(rust.trim_start_matches("r#"))
}

/// The one variant without data that a member or a literal names.
pub fn variant(own: &Own, value: &Value) -> Option<String> {
    let name = match value {
        Value::Member(member) => member.name.clone(),
        Value::Str(text) => text.replace(['-', ' '], ""),
        _ => return None,
    };
    let mut named = own.variants.iter().filter(|(variant, _)| is_field(&name, variant));
    let (variant, _) = named.next().filter(|(_, is_unit)| *is_unit && named.next().is_none())?;
    Some(format!("{}::{variant}", own.path))
}

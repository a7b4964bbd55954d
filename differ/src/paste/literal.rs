//! Values as Rust expressions.

use pyrity_corpora::{Api, Array, Fields, Value, fold_name};

use super::Shape;
use crate::table::Table;

pub struct LiteralWriter<'a> {
    pub table: &'a Table,
    pub api: &'a Api,
}

impl LiteralWriter<'_> {
    /// A call with its arguments written in, but for those that `named` gives a variable.
    pub fn call(
        &self,
        function: &str,
        args: &Fields,
        mut named: impl FnMut(&str, &Shape, &str) -> Option<String>,
    ) -> Option<String> {
        let (signature, recipe) =
            (self.api.functions.get(function)?, &self.table.callable(function)?.recipe);
        let args = signature.with_defaults(args);
        let receiver = recipe.receiver.as_deref().unwrap_or_default();
        let mut arguments = Vec::new();
        for (param, shape) in &recipe.arguments {
            let name = &signature.params.get(*param)?.name;
            let literal = self.literal(args.get(name)?, shape)?;
            arguments.push(named(name, shape, &literal).unwrap_or(literal));
        }
        let expression = recipe.expression.replace("(__this).", "o.").replace("__this", receiver);
        let mut pieces = expression.split("__a");
        pieces.next().map(String::from).and_then(|start| {
            pieces.try_fold(start, |text, piece| {
                let (number, rest) = piece.split_at(
                    piece.find(|char: char| !char.is_ascii_digit()).unwrap_or(piece.len()),
                );
                Some(text + arguments.get(number.parse::<usize>().ok()?)? + rest)
            })
        })
    }

    /// `None` if no expression is known that makes the value.
    pub fn literal(&self, value: &Value, shape: &Shape) -> Option<String> {
        if let Value::Built(built) = value {
            return self.literal(&built.value, shape);
        }
        let first = |shapes: &[Shape]| shapes.first().cloned().unwrap_or_default();
        let list = |shape: &Shape| self.items(value, shape).map(|items| format!("[{items}]"));
        Some(match (shape, shape.generic(), value) {
            (_, Some(("Option", _)), Value::None | Value::Opaque(_)) => "None".into(),
            (_, Some(("Option", inner)), _) => {
                format!("Some({})", self.literal(value, &first(inner))?)
            }
            (_, Some((name, inner)), _) if name.contains("Array") => {
                self.array(value, name, &first(inner))?
            }
            (_, Some(("Vec", inner)), _) => format!("vec!{}", list(&first(inner))?),
            (_, Some(("IntoIter", inner)), _) => {
                format!("vec!{}.into_iter()", list(&first(inner))?)
            }
            (Shape::Generic(path, _), Some((_, [key, item, ..])), Value::Dict(_)) => {
                format!("{path}::from({})", list(&Shape::Tuple(vec![key.clone(), item.clone()]))?)
            }
            (Shape::Generic(path, _), Some(("Box" | "Rc" | "Arc" | "Cow", inner)), _) => {
                format!("{path}::from({})", self.literal(value, &first(inner))?)
            }
            (Shape::Generic(path, inner), ..) => format!("{path}::from({})", list(&first(inner))?),
            (Shape::Reference { to, unique: false }, _, Value::Str(text))
                if **to == Shape::Named("str".into()) =>
            {
                format!("{text:?}")
            }
            (Shape::Reference { to, unique }, ..) => {
                format!("&{}{}", if *unique { "mut " } else { "" }, self.literal(value, to)?)
            }
            (Shape::Slice(item), ..) => list(item)?,
            (Shape::Tuple(parts), _, Value::None) if parts.is_empty() => "()".into(),
            (Shape::Tuple(parts), _, Value::Tuple(items) | Value::List(items))
                if parts.len() == items.len() =>
            {
                tuple(
                    items
                        .iter()
                        .zip(parts)
                        .map(|(item, part)| self.literal(item, part))
                        .collect::<Option<_>>()?,
                )
            }
            (_, _, Value::New(new)) => {
                let function = format!("{}.__init__", new.class);
                self.call(&function, &new.args, |_, _, _| None)?
                    + self.table.callable(&function)?.recipe.unwrapping()
            }
            (Shape::Enum(path, variants), _, Value::Member(member)) => {
                variant(path, variants, &member.name)?
            }
            (Shape::Enum(path, variants), _, Value::Str(text)) => {
                variant(path, variants, &text.replace(['-', ' '], ""))?
            }
            (Shape::Struct(path, fields), _, Value::Dict(pairs)) => {
                let field = |(name, shape): &(String, Shape)| {
                    let found = pairs.iter().find(|(key, _)| matches!(key, Value::Str(key) if fold_name(key) == fold_name(name)));
                    Some(format!(
                        "{name}: {}",
                        self.literal(found.map_or(&Value::None, |pair| &pair.1), shape)?
                    ))
                };
                format!(
                    "{path} {{ {} }}",
                    fields.iter().map(field).collect::<Option<Vec<_>>>()?.join(", ")
                )
            }
            (Shape::Struct(path, fields), ..) => match &fields[..] {
                [(name, inner)] if name == "0" => {
                    format!("{path}({})", self.literal(value, inner)?)
                }
                _ => {
                    format!("{path}::try_from({}).unwrap()", self.literal(value, &Shape::Unknown)?)
                }
            },
            (Shape::Named(name), ..) => self.plain(value, name)?,
            _ => self.plain(value, "")?,
        })
    }

    /// One of ndarray's, by the name of its type.
    fn array(&self, value: &Value, name: &str, element: &Shape) -> Option<String> {
        let array = Array::of(value, None)?;
        let items = self.items(&Value::List(array.items().into()), element)?;
        let made =
            format!("ndarray::ArrayD::from_shape_vec(vec!{:?}, vec![{items}])", array.shape());
        let view = match name {
            _ if name.starts_with("ArrayViewMut") => ".view_mut()",
            _ if name.starts_with("ArrayView") => ".view()",
            _ => "",
        };
        let dimension = match array.shape().len() {
            _ if name.ends_with('D') => "IxDyn".into(),
            count => format!("Ix{count}"),
        };
        Some(format!(
            "{made}.unwrap().into_dimensionality::<ndarray::{dimension}>().unwrap(){view}"
        ))
    }

    fn items(&self, value: &Value, shape: &Shape) -> Option<String> {
        let items: Vec<_> = match value {
            Value::List(items) | Value::Tuple(items) | Value::Set(items) | Value::Iter(items) => {
                items.clone()
            }
            Value::Array(array) => return self.items(&array.nested(), shape),
            Value::Bytes(bytes) => bytes.iter().copied().map(Value::int).collect(),
            Value::Dict(pairs) => pairs
                .iter()
                .map(|(key, item)| Value::Tuple(vec![key.clone(), item.clone()]))
                .collect(),
            _ => return None,
        };
        Some(
            items
                .iter()
                .map(|item| self.literal(item, shape))
                .collect::<Option<Vec<_>>>()?
                .join(", "),
        )
    }

    fn plain(&self, value: &Value, ty: &str) -> Option<String> {
        let float = if ty == "f32" { "f32" } else { "f64" };
        Some(match (value, ty) {
            (Value::None, _) => "None::<()>".into(),
            (Value::Bool(flag), _) => flag.to_string(),
            (Value::Int(number), "f32" | "f64") => format!("{number}.0"),
            (Value::Int(number), "")
                if i32::try_from(number).is_err() && i128::try_from(number).is_ok() =>
            {
                format!("{number}_i128")
            }
            (Value::Int(number), _) if ty.starts_with(char::is_uppercase) => {
                format!("\"{number}\".parse().unwrap()")
            }
            (Value::Int(number), _) => fitting(number.to_string(), ty)?,
            (Value::Float(number), _) if number.0.is_nan() => format!("{float}::NAN"),
            (Value::Float(number), _) if number.0.is_infinite() => {
                format!("{}{float}::INFINITY", if number.0 < 0.0 { "-" } else { "" })
            }
            (Value::Float(number), _) => format!("{:?}", number.0),
            (Value::Str(text), "char") => format!("{:?}", text.parse::<char>().ok()?),
            (Value::Str(text), "String") => format!("{text:?}.to_string()"),
            (Value::Str(text) | Value::Scalar(_, text), "Path" | "PathBuf") => {
                format!("std::path::PathBuf::from({text:?})")
            }
            (Value::Str(text), _) => format!("{text:?}"),
            (Value::Scalar(pyrity_corpora::Scalar::TimeDelta, micros), "Duration") => {
                format!("std::time::Duration::from_micros({micros})")
            }
            (Value::Scalar(_, text), _) => format!("{text:?}.parse().unwrap()"),
            (Value::Member(member), _) => self.plain(member.value.as_ref()?, ty)?,
            (Value::Tuple(items), _) => {
                tuple(items.iter().map(|item| self.plain(item, "")).collect::<Option<_>>()?)
            }
            (Value::List(items) | Value::Iter(items), _) if items.is_empty() => {
                "Vec::<()>::new()".into()
            }
            _ => format!("vec![{}]", self.items(value, &Shape::Unknown)?),
        })
    }
}

/// The digits, unless rustc would refuse them for the type.
fn fitting(digits: String, ty: &str) -> Option<String> {
    let bits: u32 =
        ty.get(1..).and_then(|bits| bits.replace("size", "64").parse().ok()).unwrap_or(128);
    let fits = match ty.starts_with('u') {
        true => digits.parse::<u128>().ok()?.checked_shr(bits).unwrap_or(0) == 0,
        false => matches!(digits.parse::<i128>().ok()? >> (bits.clamp(1, 128) - 1), 0 | -1),
    };
    fits.then_some(digits)
}

fn tuple(parts: Vec<String>) -> String {
    format!("({}{})", parts.join(", "), if parts.len() == 1 { "," } else { "" })
}

fn variant(path: &str, variants: &[String], name: &str) -> Option<String> {
    variants
        .iter()
        .find(|variant| fold_name(variant) == fold_name(name))
        .map(|variant| format!("{path}::{variant}"))
}

//! Makes and reads a type of a `[type]` table in a test, with the closures of that table.

use pyrity_corpora::{Scalar, Value};
use serde::{Deserialize, Serialize};

use super::Shape;
use super::literal::LiteralWriter;
use crate::settings::TypeSettings;

/// Only rustc knows whether a `to_rust` gives the value itself, an `Option` or a `Result`.
const MADE: [&str; 4] = [
    "trait Made<T> { fn made(self) -> T; }",
    "impl<T> Made<T> for T { fn made(self) -> T { self } }",
    "impl<T> Made<T> for Option<T> { fn made(self) -> T { self.unwrap() } }",
    "impl<T, E> Made<T> for Result<T, E> { fn made(self) -> T { self.ok().unwrap() } }",
];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Adapted {
    pub path: String,
    /// With the type of its parameter, if it names that.
    to_rust: Option<(String, Shape)>,
    from_rust: Option<String>,
}

impl Adapted {
    pub fn new(path: String, table: &TypeSettings, shape: impl Fn(&syn::Type) -> Shape) -> Self {
        let parameter = |closure: &str| match syn::parse_str::<syn::ExprClosure>(closure)
            .ok()?
            .inputs
            .first()?
        {
            syn::Pat::Type(typed) => Some(shape(&typed.ty)),
            _ => None,
        };
        let to_rust =
            table.to_rust.as_ref().map(|it| (it.clone(), parameter(it).unwrap_or_default()));
        Self { path, to_rust, from_rust: table.from_rust.clone() }
    }

    fn is_by_text(&self) -> bool {
        self.to_rust.is_none() && self.from_rust.is_none()
    }

    pub fn literal(&self, writer: &mut LiteralWriter, value: &Value) -> Option<String> {
        let text = match value {
            Value::Str(text) | Value::Scalar(_, text) => Some(text),
            _ => None,
        };
        if self.is_by_text() {
            return Some(format!("{:?}.parse::<{}>().ok().unwrap()", text?, self.path));
        }
        let (closure, shape) = self.to_rust.as_ref()?;
        let argument =
            writer.literal(value, shape).or_else(|| writer.literal(&Value::str(text?), shape))?;
        if !writer.lines.iter().any(|line| line == MADE[0]) {
            writer.lines.splice(..0, MADE.map(String::from));
        }
        Some(format!("Made::<{}>::made(({closure})({argument}))", self.path))
    }

    /// That the expression `whole` shows as `legacy`, if it does not in the port.
    pub fn assertion(&self, whole: &str, legacy: &Value, port: Option<&Value>) -> Option<String> {
        let expected = only_text(legacy)?;
        let found = match &self.from_rust {
            Some(closure) => format!("({closure})(&{whole})"),
            None => self.is_by_text().then(|| format!("({whole})"))?,
        };
        let differs = port.map_or(Some(true), |port| Some(only_text(port)? != expected))?;
        differs.then(|| format!("assert_eq!({found}.to_string(), {expected:?});"))
    }
}

/// The text of a value that equals none with another text.
fn only_text(value: &Value) -> Option<String> {
    match value {
        Value::Bool(flag) => Some(flag.to_string()),
        Value::Int(number) => Some(number.to_string()),
        Value::Str(text) | Value::Scalar(Scalar::Date | Scalar::Uuid, text) => Some(text.clone()),
        _ => None,
    }
}

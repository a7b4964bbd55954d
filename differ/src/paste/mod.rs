//! Writes a finding as a Rust `#[test]`, for the debugger and for the port's own suite.

mod literal;
mod shape;

use heck::ToSnakeCase;
use pyrity_corpora::{
    Api, Call, End, Input, Kind, Outcome, Signature, Value, fold_name, short_name,
};
use serde::{Deserialize, Serialize};

pub use shape::Shape;

use self::literal::LiteralWriter;
use crate::table::Table;

/// How a binding's call is written.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Recipe {
    /// With `__this` for the receiver, and `__a0`, `__a1`, … for the arguments.
    pub expression: String,
    pub receiver: Option<String>,
    /// The index of the Python parameter, and the Rust type.
    pub arguments: Vec<(usize, Shape)>,
    pub returns: Shape,
}

impl Recipe {
    fn unwrapping(&self) -> &'static str {
        if matches!(self.returns.generic(), Some(("Result" | "Option", _))) {
            ".unwrap()"
        } else {
            ""
        }
    }
}

/// `None` where an argument has no expression.
pub fn test(table: &Table, api: &Api, input: &Input, last: &Outcome) -> Option<String> {
    let writer = LiteralWriter { table, api };
    // A recipe knows neither how to assign nor how to name any object but the sequence's instance.
    let assigns = |call: &Call| {
        !call.args.is_empty()
            && api.functions.get(&call.function).is_some_and(Signature::has_setter)
    };
    // Nor can it lay out a world, or make up a fresh value.
    let uses_world = |call: &Call| {
        api.functions.get(&call.function).is_some_and(|function| function.world.is_used())
    };
    let needs_world =
        !input.world.is_empty() || !last.fresh.is_empty() || input.calls.iter().any(uses_world);
    if needs_world || input.calls.iter().any(|call| call.on.is_some() || assigns(call)) {
        return None;
    }
    let (call, before) = input.calls.split_last()?;
    let mut lines = Vec::new();
    for (place, call) in before.iter().enumerate() {
        let Some(callable) = table.callable(&call.function) else { continue };
        let made = writer.call(&call.function, &call.args, |_, _, _| None)?;
        lines.push(if place == 0 {
            format!("let mut o = {made}{};", callable.recipe.unwrapping())
        } else {
            format!("let _ = {made};")
        });
    }
    let mut afterwards = Vec::new();
    let made = writer.call(&call.function, &call.args, |name, shape, literal| {
        let (Shape::Reference { unique: true, to }, variable) =
            (shape, crate::bind::ident(&name.to_snake_case()))
        else {
            return None;
        };
        lines.push(format!("let mut {variable} = {};", literal.trim_start_matches("&mut ")));
        afterwards.extend(
            last.effects
                .after
                .get(name)
                .map(|after| writer.expect(&variable.to_string(), after, to)),
        );
        Some(format!("&mut {variable}"))
    })?;
    lines.push(format!("let result = {made};"));
    let returns = &table.callable(&call.function)?.recipe.returns;
    let is_constructor = api.functions.get(&call.function)?.kind == Kind::Constructor;
    let mut attributes = "#[test]";
    match (&last.end, last.value(), returns.generic()) {
        (_, Some(_), _) if is_constructor => lines.push(format!(
            "let _ = result{};",
            table.callable(&call.function)?.recipe.unwrapping()
        )),
        (_, Some(value), _) => lines.extend(writer.expect("result", value, returns)),
        (End::Raised(_), _, Some(("Result", _))) => lines.push("assert!(result.is_err());".into()),
        (End::Raised(_), _, Some(("Option", _))) => lines.push("assert!(result.is_none());".into()),
        (End::Raised(_), ..) if *returns == Shape::Unknown => lines.extend([
            SHOWN.into(),
            "assert!(shown.starts_with(\"Err\") || shown == \"None\", \"{shown}\");".into(),
        ]),
        (End::Raised(_), ..) => attributes = "#[test]\n#[should_panic]",
        _ => return None,
    }
    lines.extend(afterwards.into_iter().flatten());
    let name = short_name(&call.function).to_snake_case();
    Some(format!(
        "{attributes}\nfn {name}_is_like_the_python() {{\n    {}\n}}",
        lines.join("\n    ")
    ))
}

const SHOWN: &str = "let shown = format!(\"{result:?}\");";

impl LiteralWriter<'_> {
    /// Assertions that a place holds a value.
    fn expect(&self, place: &str, value: &Value, shape: &Shape) -> Vec<String> {
        let inner = |shapes: &[Shape]| shapes.first().cloned().unwrap_or_default();
        let is_compound = value.any(&mut |part| matches!(part, Value::Object(_)));
        let unwrapped = |shapes| {
            if place != "result" {
                return self.expect(
                    &format!("(*{place}.as_ref().unwrap())"),
                    value,
                    &inner(shapes),
                );
            }
            [
                vec!["let result = result.unwrap();".into()],
                self.expect(place, value, &inner(shapes)),
            ]
            .concat()
        };
        match (shape.behind_references(), shape.generic(), value) {
            (_, Some(("Option", _)), Value::None) => {
                return vec![format!("assert!({place}.is_none());")];
            }
            (_, Some(("Option" | "Result", shapes)), _) => return unwrapped(shapes),
            (_, Some(("IntoIter", shapes)), _) => {
                let collected = Shape::Generic("Vec".into(), shapes.to_vec());
                let lines = self.expect("result", value, &collected);
                return [vec![format!("let result = Vec::from_iter({place});")], lines].concat();
            }
            (Shape::Struct(_, fields), _, Value::Object(object)) if !fields.is_empty() => {
                let of = |name: &str| {
                    object.fields.iter().find(|(python, _)| {
                        fold_name(python) == fold_name(name.trim_start_matches("r#"))
                    })
                };
                return fields
                    .iter()
                    .flat_map(|(name, shape)| {
                        of(name)
                            .map(|(_, value)| self.expect(&format!("{place}.{name}"), value, shape))
                    })
                    .flatten()
                    .collect();
            }
            (_, Some(("Vec", shapes)), Value::List(items) | Value::Tuple(items)) if is_compound => {
                let each = items.iter().enumerate().flat_map(|(index, item)| {
                    self.expect(&format!("{place}[{index}]"), item, &inner(shapes))
                });
                return [format!("assert_eq!({place}.len(), {});", items.len())]
                    .into_iter()
                    .chain(each)
                    .collect();
            }
            (Shape::Named(_), _, Value::Float(number)) if number.0.is_nan() => {
                return vec![format!("assert!({place}.is_nan());")];
            }
            _ => {}
        }
        let line = match (self.literal(value, shape), shape, value) {
            (Some(literal), Shape::Unknown, Value::Iter(_)) => format!(
                "assert_eq!(format!(\"{{:?}}\", Vec::from_iter({place})), format!(\"{{:?}}\", {literal}));"
            ),
            (Some(literal), Shape::Unknown, _) => format!(
                "let (shown, expected) = (format!(\"{{:?}}\", {place}), format!(\"{{:?}}\", {literal}));\n    \
                 assert!([format!(\"Ok({{expected}})\"), format!(\"Some({{expected}})\"), expected].contains(&shown), \"{{shown}}\");"
            ),
            (Some(literal), Shape::Enum(..), _) => {
                format!("assert!(matches!({place}, {literal}));")
            }
            (Some(literal), ..) => format!("assert_eq!({place}, {literal});"),
            (None, ..) => format!(
                "panic!(\"the Python gives {{}}, which this type cannot be written as\", {:?});",
                value.to_string()
            ),
        };
        vec![line]
    }
}

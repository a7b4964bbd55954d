//! Assertions that hold for the Python's value, and not for the port's.

use pyrity_corpora::{Divergence, Value};

use super::Shape;
use super::literal::{LiteralWriter, entry, is_field, items, variant};
use super::scalar::scalar;
use super::shape::{INTEGERS, Own};

pub struct Asserter<'a, 'w> {
    pub writer: &'w mut LiteralWriter<'a>,
    pub divergence: &'a Divergence<'a>,
}

/// An expression of the test, with both sides' values for it.
#[derive(Clone, Copy)]
pub struct Place<'p> {
    pub text: &'p str,
    pub shape: &'p Shape,
    pub legacy: &'p Value,
    /// Absent where the port does not get this far, so that any assertion will do.
    pub port: Option<&'p Value>,
}

impl Asserter<'_, '_> {
    /// `None` if no assertion is known that tells the two apart.
    pub fn lines(&mut self, place: Place) -> Option<Vec<String>> {
        let (mut shape, mut stars) = (place.shape, String::new());
        loop {
            shape = match (shape, shape.foreign()) {
                (Shape::Reference { to, .. }, _) => to,
                (_, Some(("std", "Box" | "Rc" | "Arc" | "Cow", [inner]))) => inner,
                _ => break,
            };
            stars.push('*');
        }
        // Fields, methods and indices see through references by themselves.
        let (whole, place) = (format!("{stars}{}", place.text), Place { shape, ..place });
        let place = Place { legacy: plain(place.legacy), port: place.port.map(plain), ..place };
        let Place { text, legacy, port, .. } = place;
        match (shape, shape.foreign()) {
            _ if shape.wrapped().is_some() => self.unwrapped(&whole, place),
            (_, Some(("std", "str" | "String", _))) => {
                let expected = string(legacy)?;
                let differs = port.map_or(Some(true), |port| Some(string(port)? != expected))?;
                let whole = if stars.is_empty() { whole } else { format!("&{whole}") };
                differs.then(|| vec![format!("assert_eq!({whole}, {expected:?});")])
            }
            (_, Some(("std", "f32" | "f64", _))) => self.float(&whole, place),
            (_, Some(("std", "PathBuf", _))) => None,
            _ if let Some(expected) = scalar(legacy, shape) => {
                let differs = port.map_or(Some(true), |it| Some(scalar(it, shape)? != expected))?;
                differs.then(|| vec![format!("assert_eq!({whole}, {expected});")])
            }
            // Other settings may allow a difference in any part.
            _ if !self.divergence.is_plain => None,
            (Shape::Own(own), _) => self.own(&whole, own, place),
            (Shape::Adapted(it), _) => it.assertion(&whole, legacy, port).map(|line| vec![line]),
            _ if is_exact(shape) && !is_unordered(legacy, shape) => {
                let expected = self.writer.literal(legacy, shape)?;
                let differs = port
                    .map_or(Some(true), |it| Some(self.writer.literal(it, shape)? != expected))?;
                differs.then(|| {
                    vec![
                        format!("let expected: {shape} = {expected};"),
                        format!("assert_eq!({whole}, expected);"),
                    ]
                })
            }
            (Shape::Tuple(parts), _) => {
                let (ours, theirs) = both_items(place).filter(|it| it.0.len() == parts.len())?;
                parts.iter().zip(&ours).enumerate().find_map(|(index, (shape, legacy))| {
                    let port = theirs.as_ref().map_or(Some(None), |it| it.get(index).map(Some))?;
                    self.lines(Place { text: &format!("{text}.{index}"), shape, legacy, port })
                })
            }
            (Shape::Slice(item), _) => self.sequence(item, place),
            (_, Some(("std", "Vec" | "VecDeque", [item]))) => self.sequence(item, place),
            (_, Some(("std", "IntoIter", [item])))
                if text == "result" && item.wrapped().is_none() =>
            {
                let shape = &Shape::Foreign("Vec".into(), vec![item.clone()]);
                let lines = self.lines(Place { text: "items", shape, ..place })?;
                Some([vec!["let items = Vec::from_iter(result);".into()], lines].concat())
            }
            (_, Some(("std", "HashMap" | "BTreeMap", [key, item, ..]))) => {
                self.map(key, item, place)
            }
            _ => None,
        }
    }

    fn unwrapped(&mut self, whole: &str, place: Place) -> Option<Vec<String>> {
        let (variant, inner) = place.shape.wrapped()?;
        let is_none = |value: &Value| variant == "Some" && value.is_none();
        if is_none(place.legacy) {
            let differs = !place.port.is_some_and(is_none);
            return differs.then(|| vec![format!("assert!({}.is_none());", place.text)]);
        }
        let port = place.port.filter(|port| !is_none(port));
        let shape = &Shape::Reference { unique: false, to: inner.clone().into() };
        let Some(lines) = self.lines(Place { text: "value", shape, port, ..place }) else {
            let test = format!("assert!({}.is_{}());", place.text, variant.to_lowercase());
            return port.is_none().then(|| vec![test]);
        };
        let first = format!(
            "let {variant}(value) = &{whole} else {{ panic!(\"the Python has a value here\") }};"
        );
        Some([vec![first], lines].concat())
    }

    fn float(&self, whole: &str, place: Place) -> Option<Vec<String>> {
        let (expected, Divergence { rel, abs, .. }) = (float(place.legacy)?, self.divergence);
        let margin = abs.max(rel * expected.abs());
        let found = place.port.map_or(Some(None), |port| float(port).map(Some))?;
        let number = format!("f64::from({whole})");
        let (holds, test) = match expected {
            _ if expected.is_nan() => {
                (found.is_some_and(f64::is_nan), format!("{number}.is_nan()"))
            }
            _ if expected.is_infinite() => {
                let sign = if expected < 0.0 { "-" } else { "" };
                (found == Some(expected), format!("{number} == {sign}f64::INFINITY"))
            }
            _ => (
                found.is_some_and(|found| (found - expected).abs() <= margin),
                format!("({number} - {expected:?}).abs() <= {margin:e}"),
            ),
        };
        (!holds).then(|| vec![format!("assert!({test}, \"{{}}\", {whole});")])
    }

    fn own(&mut self, whole: &str, own: &Own, place: Place) -> Option<Vec<String>> {
        if let Some(expected) = variant(own, place.legacy) {
            let differs = place.port.is_none_or(|port| match port {
                Value::Member(found)
                    if found.text.as_deref().is_some_and(|it| string(place.legacy) == Some(it)) =>
                {
                    false
                }
                _ => {
                    variant(own, port).is_some_and(|found| found != expected)
                        || matches!(port, Value::Object(_))
                }
            });
            return differs.then(|| vec![format!("assert!(matches!({whole}, {expected}));")]);
        }
        if let Some((variant, inner)) = own.wrapper(place.legacy) {
            return self.wrapped(whole, &variant, Place { shape: inner, ..place });
        }
        own.fields.iter().find_map(|(name, shape)| {
            let legacy = field(place.legacy, name)
                .or((name == "0" && own.fields.len() == 1).then_some(place.legacy))?;
            let port = place.port.map_or(Some(None), |port| field(port, name).map(Some))?;
            self.lines(Place { text: &format!("{}.{name}", place.text), shape, legacy, port })
        })
    }

    /// The content of a union's variant, whose type the place has.
    fn wrapped(&mut self, whole: &str, variant: &str, place: Place) -> Option<Vec<String>> {
        let port = match place.port {
            Some(Value::Object(found)) => {
                let content = found.plain.as_ref()?;
                let is_same = found.class.rsplit("::").next() == variant.rsplit("::").next();
                // An int equals a float, so there the variant alone is no difference.
                (is_same || float(content).and(float(place.legacy)).is_some()).then_some(content)
            }
            _ => None,
        };
        let shape = &Shape::Reference { unique: false, to: place.shape.clone().into() };
        let lines = self.lines(Place { text: "value", shape, port, ..place })?;
        let first = format!(
            "let {variant}(value) = &{whole} else {{ panic!(\"the Python has another type here\") }};"
        );
        Some([vec![first], lines].concat())
    }

    fn sequence(&mut self, shape: &Shape, place: Place) -> Option<Vec<String>> {
        let (ours, theirs) = both_items(place)?;
        let length = vec![format!("assert_eq!({}.len(), {});", place.text, ours.len())];
        let Some(theirs) = theirs.filter(|theirs| theirs.len() == ours.len()) else {
            return Some(length);
        };
        let mut pairs =
            ours.iter().zip(&theirs).enumerate().filter(|_| !matches!(place.legacy, Value::Set(_)));
        let lines = pairs.find_map(|(index, (legacy, port))| {
            self.lines(Place {
                text: &format!("{}[{index}]", place.text),
                shape,
                legacy,
                port: Some(port),
            })
        })?;
        Some([length, lines].concat())
    }

    fn map(&mut self, key: &Shape, shape: &Shape, place: Place) -> Option<Vec<String>> {
        let (ours, text) = (place.legacy.pairs()?, place.text);
        let theirs = place.port.map_or(Some(None), |port| port.pairs().map(Some))?;
        let Some(theirs) = theirs.filter(|theirs| theirs.len() == ours.len()) else {
            return Some(vec![format!("assert_eq!({text}.len(), {});", ours.len())]);
        };
        ours.iter().filter(|_| is_exact(key)).find_map(|(name, legacy)| {
            let written = self.writer.literal(name, key)?;
            let mut found = theirs
                .iter()
                .filter(|it| self.writer.literal(&it.0, key).as_ref() == Some(&written));
            let (text, port) = (&format!("{text}[&{written}]"), found.next().map(|it| &it.1));
            self.lines(Place { text, shape, legacy, port })
        })
    }
}

fn plain(value: &Value) -> &Value {
    if let Value::Built(built) = value { &built.value } else { value }
}

fn string(value: &Value) -> Option<&str> {
    match value {
        Value::Str(text) => Some(text),
        Value::Member(member) => string(member.value.as_ref()?),
        _ => None,
    }
}

fn float(value: &Value) -> Option<f64> {
    match value {
        Value::Float(number) => Some(number.0),
        Value::Int(number) => i32::try_from(number).ok().map(f64::from),
        _ => None,
    }
}

fn field<'v>(value: &'v Value, name: &str) -> Option<&'v Value> {
    let Value::Object(object) = value else { return entry(value.pairs()?, name) };
    let named = object.fields.iter().find(|(python, _)| is_field(python, name));
    match (&object.plain, name.parse::<usize>()) {
        (Some(Value::Tuple(items)), Ok(index)) => items.get(index),
        (Some(only), Ok(0)) => Some(only),
        _ => named.map(|(_, value)| value),
    }
}

fn both_items(place: Place) -> Option<(Vec<Value>, Option<Vec<Value>>)> {
    let theirs = place.port.map_or(Some(None), |port| items(port).map(Some))?;
    Some((items(place.legacy).filter(|_| place.legacy.pairs().is_none())?, theirs))
}

/// Whether `==` on the type is there, and is what pyrity means by equal.
fn is_exact(shape: &Shape) -> bool {
    match (shape, shape.foreign()) {
        (Shape::Reference { to, unique }, _) => !unique && to.is_str(),
        (Shape::Tuple(parts), _) => (1..=12).contains(&parts.len()) && parts.iter().all(is_exact),
        (_, Some(("std", "Vec" | "VecDeque" | "Option" | "HashSet" | "BTreeSet", [item]))) => {
            is_exact(item)
        }
        (_, Some(("std", "HashMap" | "BTreeMap", [key, item]))) => is_exact(key) && is_exact(item),
        (_, Some(("std", name, []))) => {
            INTEGERS.contains(&name) || matches!(name, "bool" | "char" | "String")
        }
        _ => false,
    }
}

/// Whether the type may have an order where the Python's value has none.
fn is_unordered(legacy: &Value, shape: &Shape) -> bool {
    let has_sequence = shape.to_string().contains("Vec");
    has_sequence && legacy.any(&mut |part| matches!(part, Value::Set(_)))
        || legacy.pairs().is_some() && shape.foreign().is_some_and(|it| it.1.contains("Vec"))
}

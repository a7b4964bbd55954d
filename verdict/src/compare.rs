//! Whether a value of the port equals a value of the legacy.

mod arrays;
mod classes;
mod numbers;
mod objects;
mod pairing;
mod sequences;
mod times;

use pyrity_corpora::{Api, Call, Fields, Type, Value, fresh};

pub(crate) use arrays::{DTYPE, arguments, fits_a_single, has_singles, is_array};
pub(crate) use classes::CLASS;

use self::arrays::{Precision, numpy_type};
use crate::judge::Case;
use crate::path::{Step, Trail};
use crate::{Compare, FirstDifference, Tolerance, ValuePath};

/// A distance between floats that a match needed, with what allowed it.
pub(crate) type ToleranceUsed<'a> = (Allowance<'a>, Tolerance);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Allowance<'a> {
    /// The tolerance of the function, or of one of its paths.
    Rule(Option<&'a ValuePath>),
    /// The wider one of float32 numbers.
    Single,
}

/// The values differ. A probe does not say where.
pub(crate) struct Unequal(pub Option<Box<FirstDifference>>);

/// `Ok` means that no difference was seen; [`Comparison::unobserved`] tells whether all was seen.
pub(crate) type Compared = Result<(), Unequal>;

pub(crate) struct Comparison<'a> {
    rules: &'a Compare,
    api: &'a Api,
    returns: &'a Type,
    /// The call that is judged, and those before it.
    calls: &'a [Call],
    /// Whether callers in Python get the port's values as they are, as those of an extension module.
    is_port_python: bool,
    /// That of the floats beneath the present place.
    precision: Precision,
    /// Set while looking for a partner, when nothing may be recorded.
    probing: bool,
    /// Set while looking for a partner of which every part can be compared.
    strict: bool,
    /// Whether a strict search passed over a partner only because part of it cannot be compared.
    passed_over: bool,
    /// Set for the changes to a world, whose dicts have no order.
    is_in_world: bool,
    /// Set for rows, in which an int is never a float.
    is_in_rows: bool,
    /// The first part that could not be compared.
    pub unobserved: Option<String>,
    /// Collected only if present.
    pub slack: Option<Vec<ToleranceUsed<'a>>>,
}

impl<'a> Comparison<'a> {
    pub fn new(case: &Case<'a>) -> Self {
        Self {
            rules: &case.rules.compare,
            api: case.api,
            returns: &case.signature.returns,
            calls: &case.input.calls[..=case.index],
            is_port_python: case.answer.is_some_and(|answer| answer.is_from_python)
                && case.rules.observe.is_none(),
            precision: Precision::Unmarked,
            probing: false,
            strict: false,
            passed_over: false,
            is_in_world: false,
            is_in_rows: false,
            unobserved: None,
            slack: None,
        }
    }

    pub fn values(&mut self, at: &Trail<'_>, legacy: &Value, port: &Value) -> Compared {
        use Value::*;
        if self.is_ignored(at) {
            return Ok(());
        }
        self.classes(at, legacy, port)?;
        let equal = match (legacy, port) {
            (Opaque(name), _) if name == fresh::DURATION => fresh::is_duration(port),
            (Opaque(name), _) => {
                return self
                    .unseen(at, format_args!("is a {name}, of which nothing can be compared"));
            }
            (_, Opaque(name)) => {
                return self.unseen(
                    at,
                    format_args!("is a {name} in the port, of which nothing can be compared"),
                );
            }
            (Built(built), _) if numpy_type(legacy).is_none() => {
                return self.values(at, &built.value, port);
            }
            (_, Built(built)) if numpy_type(port).is_none() => {
                return self.values(at, legacy, &built.value);
            }
            (Object(object), _) => return self.object(at, legacy, object, port),
            (New(new), _) => return self.unchanged(at, legacy, new, port),
            (Member(member), _) => return self.member(at, legacy, member, port),
            (_, Object(object)) => return self.with_struct(at, legacy, port, object),
            (_, Member(variant)) => return self.with_variant(at, legacy, port, variant),
            (Array(_) | Built(_), _) | (_, Array(_) | Built(_)) => {
                return self.arrays(at, legacy, port);
            }
            (Dict(_) | OrderedDict(_), _) => return self.mapping(at, legacy, port),
            (Digest(_), _) => port.digest().as_ref() == Some(legacy),
            (Bytes(bytes), List(items) | Tuple(items) | Iter(items)) => {
                sequences::same_bytes(items, bytes)
            }
            (List(_) | Tuple(_) | Iter(_) | Cut(_) | Set(_) | Unordered(_), _) => {
                return self.collections(at, legacy, port);
            }
            (Float(python), Float(rust)) => python == rust || self.floats(at, python.0, rust.0),
            (Int(int), Float(float)) | (Float(float), Int(int)) => {
                !self.is_in_rows && numbers::is_exactly(int, float.0)
            }
            (Scalar(kind, python), Scalar(other, rust)) if times::is_about_zones(*kind, *other) => {
                return self.times(at, [legacy, port], [(*kind, python), (*other, rust)]);
            }
            (Scalar(kind, python), Scalar(other, rust)) => {
                kind == other && self.scalars(at, *kind, python, rust)
            }
            (Scalar(kind, text), Int(int)) | (Int(int), Scalar(kind, text)) => {
                numbers::is_whole(*kind, text, int)
            }
            _ => legacy == port,
        };
        self.require(equal, at, legacy, port)
    }

    fn require(&self, equal: bool, at: &Trail<'_>, legacy: &Value, port: &Value) -> Compared {
        if equal { Ok(()) } else { self.differ(at, Some(legacy), Some(port)) }
    }

    pub fn enter_world(&mut self, is_in_rows: bool) {
        (self.is_in_world, self.is_in_rows) = (true, is_in_rows);
    }

    pub fn is_ignored(&self, at: &Trail<'_>) -> bool {
        self.rules.ignore.iter().any(|path| path.covers(at))
    }

    pub fn differ(&self, at: &Trail<'_>, legacy: Option<&Value>, port: Option<&Value>) -> Compared {
        let spot = || FirstDifference {
            path: at.to_string(),
            legacy: legacy.cloned(),
            port: port.cloned(),
            reordered: false,
        };
        Err(Unequal((!self.probing).then(|| spot().into())))
    }

    /// Notes a part that cannot be compared, and goes on: a difference elsewhere still counts.
    pub fn unseen(&mut self, at: &Trail<'_>, why: std::fmt::Arguments<'_>) -> Compared {
        if self.strict {
            self.passed_over = true;
            return Err(Unequal(None));
        }
        if !self.probing && self.unobserved.is_none() {
            self.unobserved = Some(format!("`{}` {why}", at.outline()));
        }
        Ok(())
    }

    /// The attributes of an exception, against the fields of the port's error.
    pub fn error_fields(&mut self, at: &Trail<'_>, legacy: &Fields, port: &Fields) -> Compared {
        legacy.iter().try_for_each(|(name, value)| {
            let at = at.then(Step::Name(name));
            // Nothing says which attribute a field of a tuple variant stands for, so it can only agree.
            let mut unnamed = port.iter().filter(|(name, _)| name.parse::<usize>().is_ok());
            match objects::field(port, name) {
                Some(other) => self.values(&at, value, other),
                None if unnamed.any(|(_, other)| self.probe(&at, value, other, true)) => Ok(()),
                None => self.unseen(
                    &at,
                    format_args!("is an attribute of the exception that the port's error lacks"),
                ),
            }
        })
    }

    /// Whether two values could be partners.
    fn probe(&mut self, at: &Trail<'_>, legacy: &Value, port: &Value, strict: bool) -> bool {
        let before = (self.probing, self.strict);
        (self.probing, self.strict) = (true, self.strict || strict);
        let fits = self.values(at, legacy, port).is_ok();
        (self.probing, self.strict) = before;
        fits
    }

    /// Whether two unequal floats are within the tolerance of their place.
    fn floats(&mut self, at: &Trail<'_>, legacy: f64, port: f64) -> bool {
        let (path, rule) = self.rules.rule(|path| path.covers(at)).unzip();
        let tolerance = self.rules.tolerance(rule);
        let allowance = if tolerance.admits(legacy, port) {
            Allowance::Rule(path)
        } else if tolerance.admits_singles(legacy, port) && self.is_single(legacy) {
            Allowance::Single
        } else {
            return false;
        };
        if let Some(slack) = self.slack.as_mut().filter(|_| !self.probing) {
            let error = Tolerance::between(legacy, port);
            match slack.iter_mut().find(|(known, _)| *known == allowance) {
                Some((_, largest)) => largest.widen(error),
                None => slack.push((allowance, error)),
            }
        }
        true
    }

    fn is_unordered(&self, at: &Trail<'_>) -> bool {
        (self.rules.unordered == Some(true) && at.is_result())
            || self.rules.paths.iter().any(|(path, rule)| rule.unordered && path.names(at))
    }
}

//! The known ways in which Python and Rust part, and the evidence that shows each.

mod arrays;
mod numbers;
mod texts;
mod world;

use pyrity_corpora::{Float, PortEnd, Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::compare::{CLASS, arguments, fits_a_single, is_array};
use crate::judge::Case;
use crate::{DifferenceKind, FirstDifference, InputClass, Tolerance};

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Trap {
    FloorDivision,
    RemainderSign,
    HalfToEven,
    DivisionByZero,
    SinglePrecision,
    IntThroughFloat,
    NegativeZero,
    Nan,
    BytesForCharacters,
    NegativeIndex,
    Whitespace,
    AsciiCase,
    BoolText,
    FloatText,
    NumberSyntax,
    Order,
    Overflow,
    Wrapping,
    Saturation,
    Rounding,
    Newlines,
    Append,
    SameJson,
    EmptyVariable,
    ForeignKeys,
    Transaction,
    Leniency,
    Class,
    Dtype,
    Axes,
    ArrayNan,
    ArrayWrapping,
    OtherDtype,
}

impl Trap {
    pub fn advice(self) -> &'static str {
        match self {
            Self::FloorDivision => {
                "Python's // rounds down and Rust's / towards zero; for a positive divisor, use div_euclid."
            }
            Self::RemainderSign => {
                "Python's % takes the sign of the divisor and Rust's that of the dividend; use ((a % b) + b) % b, or rem_euclid for a positive divisor."
            }
            Self::HalfToEven => {
                "Python's round() takes a half to the even neighbour and Rust's away from zero; use round_ties_even."
            }
            Self::DivisionByZero => {
                "Python raises where Rust's floats give infinity or NaN; test the divisor first."
            }
            Self::SinglePrecision => {
                "The port's result has the precision of f32, and Python's floats are f64."
            }
            Self::IntThroughFloat => {
                "An f64 holds ints exactly only up to 2**53; keep the value in an integer type."
            }
            Self::NegativeZero => {
                "The zeros differ in sign: -x keeps the sign that 0.0 - x loses, and Rust's empty sum is -0.0."
            }
            Self::Nan => {
                "The sides treat a NaN argument differently: Rust's min and max skip it, and Python's keep their first argument. Compare with < or > as the Python does."
            }
            Self::BytesForCharacters => {
                "Python counts and slices a str by characters and Rust by bytes; use chars().count() and char_indices()."
            }
            Self::NegativeIndex => {
                "A negative index counts from the end in Python and becomes a huge usize in Rust; add the length first."
            }
            Self::Whitespace => {
                "Python's strip, split and splitlines know characters that trim, split_whitespace and lines do not; pass the characters as a pattern."
            }
            Self::AsciiCase => {
                "The port leaves the case of a non-ASCII letter alone; use to_lowercase and to_uppercase, not their ASCII forms."
            }
            Self::BoolText => {
                "Python writes True and False, and Rust true and false; spell them out."
            }
            Self::FloatText => {
                "Python writes floats as 1.0, 1e+16 and nan, and Rust's {} as 1, 10000000000000000 and NaN; {:?} comes closer."
            }
            Self::NumberSyntax => {
                "Python's int() and float() accept white space, underscores and the digits of any script, and Rust's parse does not; clean the text first."
            }
            Self::Order => {
                "The same items come in another order, or from a HashMap, which has none; use a stable sort and an ordered map, or set compare.unordered if order is free."
            }
            Self::Overflow => {
                "Python's ints have no bounds; use a wider type or checked arithmetic, or narrow the domain with [inputs] int."
            }
            Self::Wrapping => {
                "The result wrapped around; replace `as` and wrapping arithmetic with try_from or a wider type."
            }
            Self::Rounding => {
                "The floats differ only in their last digits, as when the same arithmetic is done in another order; keep the Python's order, or take the tolerance that `pyrity suggest` gives."
            }
            Self::Newlines => {
                "Python's text mode reads CRLF and CR as LF, and Rust leaves them as they are; replace them after reading."
            }
            Self::Append => {
                "One side adds to the file and the other starts it anew: Python's \"a\" is append(true), and its \"w\" is File::create, which truncates."
            }
            Self::SameJson => {
                "The files are equal as JSON and differ as text; write it as the Python does, or compare it by value with [compare] files."
            }
            Self::EmptyVariable => {
                "A variable that is set and empty is false in Python, and Ok(\"\") in Rust; filter out the empty one if the Python uses `or`."
            }
            Self::ForeignKeys => {
                "Python's sqlite3 leaves foreign keys off, and rusqlite's bundled SQLite has them on; set PRAGMA foreign_keys as the Python has it."
            }
            Self::Transaction => {
                "One side keeps rows that the other does not. Python's `with connection:` commits all or nothing; rusqlite commits each statement, and rolls back a Transaction that is dropped without commit()."
            }
            Self::Leniency => {
                "Python's parsers take more than clap and serde do: abbreviated and repeated options, values that start with a dash, 1_0 or \"2\" for a number. Take them too, or waive them all with `leniency = true`."
            }
            Self::Class => {
                "The extension gives its callers another class: PyO3 makes a list of a Vec, but bytes of a Vec<u8>. Return the Python's class, or put this place under [compare] ignore."
            }
            Self::Dtype => {
                "The extension gives its callers another dtype, or a list in place of an array; return a PyArray of the Python's dtype (i64 for indexes), or put this place under [compare] ignore."
            }
            Self::Axes => {
                "The same elements lie in another order. Check the axes and the direction; numpy's ravel and reshape go row by row, as ndarray's iter does, while as_slice_memory_order and into_raw_vec follow the memory."
            }
            Self::ArrayNan => {
                "numpy passes a NaN on through max, min, maximum, minimum and clip, while Rust's max and min skip it and a comparison with it is false; test is_nan first."
            }
            Self::ArrayWrapping => {
                "numpy's ints wrap around at the ends of their dtype, though sum, prod and cumsum first widen small ones to 64 bits; use that type, with wrapping_add, wrapping_mul and `as`."
            }
            Self::OtherDtype => {
                "No test gives this function such a dtype and no hint names it, but the port takes it, and numpy computes in it. Do so too, or name the dtypes that count in a hint or under `types`."
            }
            Self::Saturation => {
                "The result stopped at the end of its type, as `as` from a float and saturating arithmetic do; use a wider type."
            }
        }
    }

    /// Some evidence also arises by chance, under a fault that has nothing to do with the trap. Such
    /// a trap is not named if inputs of this class, or a plainer one, diverge without it.
    pub(crate) fn doubted_by(self) -> Option<InputClass> {
        match self {
            Self::Order | Self::Axes | Self::Rounding | Self::EmptyVariable => {
                Some(InputClass::IntegerEdge)
            }
            Self::FloorDivision
            | Self::RemainderSign
            | Self::HalfToEven
            | Self::BytesForCharacters
            | Self::Nan
            | Self::ArrayNan
            | Self::NegativeZero
            | Self::Wrapping
            | Self::Whitespace
            | Self::AsciiCase => Some(InputClass::Plain),
            _ => None,
        }
    }
}

/// How many of an input's values are searched for operands.
const OPERANDS: usize = 32;

pub(crate) fn recognise(
    case: &Case<'_>,
    kind: DifferenceKind,
    spot: Option<&FirstDifference>,
) -> Option<Trap> {
    if let Some(trap) =
        world::recognise(case, kind, spot).or_else(|| arrays::recognise(case, kind, spot))
    {
        return Some(trap);
    }
    let place = spot.map(|spot| arrays::indexes(&spot.path)).unwrap_or_default();
    let operands = |case| operands(case, Some(&place));
    match (kind, spot, &case.answer?.end) {
        (DifferenceKind::Overflow, ..) => Some(Trap::Overflow),
        (_, Some(spot), _) if spot.path.ends_with(CLASS) => Some(Trap::Class),
        (_, Some(spot), _) if spot.reordered => Some(Trap::Order),
        (_, Some(spot), _) => match (&spot.legacy, spot.port.as_ref()?) {
            (Some(Value::Str(legacy)), Value::Str(port)) => {
                texts::between(legacy, port, &operands(case))
            }
            (None, Value::Str(port)) => texts::between("", port, &[]),
            (legacy, port) => numbers::between(legacy.as_ref()?, port, &operands(case))
                // That advice is about Python's own min and max.
                .filter(|trap| *trap != Trap::Nan || !arguments(&case.input.calls).any(is_array))
                .or_else(|| rounding(case, spot).map(|_| Trap::Rounding)),
        },
        (
            DifferenceKind::Panic | DifferenceKind::Error,
            _,
            PortEnd::Panic { message, .. } | PortEnd::Error { shown: message, .. },
        ) => texts::in_failure(message, &operands(case)),
        (DifferenceKind::MissingError, _, PortEnd::Returned(Value::Float(port))) => {
            let by_zero = case.raised().iter().any(|class| class == "ZeroDivisionError");
            (by_zero && !port.0.is_finite()).then_some(Trap::DivisionByZero)
        }
        _ => None,
    }
}

/// The tolerance that would settle a difference that is only rounding. In a result with an array,
/// that must hold for every element, since the first to differ may merely be a small one.
pub(crate) fn rounding(case: &Case<'_>, spot: &FirstDifference) -> Option<Tolerance> {
    let (Some(Value::Float(legacy)), Some(Value::Float(port))) = (&spot.legacy, &spot.port) else {
        return None;
    };
    let mut needed = float_rounding(case, legacy.0, port.0)?;
    if let (Some(legacy), Some(PortEnd::Returned(port))) =
        (case.outcome.value(), case.answer.map(|it| &it.end))
        && legacy.any(&mut is_array)
    {
        let (legacy, port) = (floats(legacy), floats(port));
        let pairs = legacy.iter().zip(&port).filter(|_| legacy.len() == port.len());
        for (legacy, port) in pairs.filter(|(a, b)| a != b && a.0 != b.0) {
            needed.widen(float_rounding(case, legacy.0, port.0)?);
        }
    }
    Some(needed)
}

fn floats(value: &Value) -> Vec<Float> {
    match value {
        Value::Float(float) => vec![*float],
        _ => value.children().into_iter().flat_map(floats).collect(),
    }
}

/// The tolerance that would settle two floats, if they differ by no more than rounding explains:
/// in their last five digits, or in the last three of an argument that has cancelled out. Of the
/// seven digits of a float32, that is the last three and the last one.
fn float_rounding(case: &Case<'_>, legacy: f64, port: f64) -> Option<Tolerance> {
    if legacy == port || !(legacy.is_finite() && port.is_finite()) {
        return None;
    }
    let Tolerance { rel, abs } = Tolerance::between(legacy, port);
    // A whole number fits a float32 by chance.
    let looks_single = |number: f64| fits_a_single(number) && number.fract() != 0.0;
    let is_single = fits_a_single(legacy)
        && ((looks_single(legacy) && looks_single(port)) || case.has_singles());
    let (digits, noise, most) = if is_single { (1e-4, 1e-6, 1e-2) } else { (1e-11, 1e-14, 1e-6) };
    if rel <= digits {
        return Some(Tolerance { rel, abs: 0.0 });
    }
    let is_noise_of = |operand: &&Value| matches!(operand, Value::Float(it) if abs <= it.0.abs() * noise && abs < most);
    operands(case, None).iter().any(is_noise_of).then_some(Tolerance { rel: 0.0, abs })
}

/// The first numbers and texts in the arguments, those of the call itself before earlier ones.
/// With the indexes of a `place` in the result, an array gives only its element for that place.
fn operands<'a>(case: &Case<'a>, place: Option<&[usize]>) -> Vec<&'a Value> {
    let calls = case.input.calls[..=case.index].iter().rev();
    let mut pending: std::collections::VecDeque<&Value> =
        calls.flat_map(|call| call.args.values()).collect();
    let mut found = Vec::new();
    while let Some(value) = pending.pop_front().filter(|_| found.len() < OPERANDS) {
        match value {
            Value::Int(_) | Value::Float(_) | Value::Str(_) => found.push(value),
            Value::Array(array) if let Some(place) = place => {
                found.extend(arrays::operand(array, place))
            }
            _ => pending.extend(value.children()),
        }
    }
    found
}

//! Numbers and operators, with Python's results and a bound on their size.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Num, Signed, ToPrimitive, Zero};
use pyrity_corpora::{Float, Scalar, Value};

use super::{scalars, sequences};

/// Room for `10**19000`.
const MAX_BITS: u64 = 1 << 16;

pub fn number(written: &str) -> Option<Value> {
    let digits = written.replace('_', "").to_lowercase();
    let radix = [("0x", 16), ("0o", 8), ("0b", 2)]
        .into_iter()
        .find(|(prefix, _)| digits.starts_with(prefix));
    match (radix, digits.strip_suffix('j')) {
        _ if digits.len() as u64 > MAX_BITS => None,
        (Some((_, radix)), _) => BigInt::from_str_radix(&digits[2..], radix).ok().map(Value::Int),
        (None, Some(imaginary)) => Some(scalars::complex(0.0, imaginary.parse().ok()?)),
        _ if digits.contains(['.', 'e']) => digits.parse().ok().map(Value::float),
        _ => digits.parse().ok().map(Value::Int),
    }
}

pub fn integer(value: &Value) -> Option<BigInt> {
    match value {
        Value::Int(number) => Some(number.clone()),
        Value::Bool(flag) => Some(u8::from(*flag).into()),
        _ => None,
    }
}

pub fn real(value: &Value) -> Option<f64> {
    match value {
        Value::Float(Float(number)) => Some(*number),
        _ => integer(value)?.to_f64().filter(|number| number.is_finite()),
    }
}

pub fn unary(operator: &str, operand: Value) -> Option<Value> {
    Some(match (operator, &operand) {
        ("+", Value::Float(_)) => operand,
        ("-", Value::Float(Float(number))) => Value::float(-number),
        ("-", Value::Scalar(Scalar::TimeDelta, micros)) => {
            scalars::duration(-micros.parse::<i128>().ok()?)?
        }
        ("-", Value::Scalar(Scalar::Complex, _)) => {
            scalars::complex(-0.0, -scalars::imaginary(&operand)?)
        }
        ("+", _) => Value::Int(integer(&operand)?),
        ("-", _) => Value::Int(-integer(&operand)?),
        _ => Value::Int(!integer(&operand)?),
    })
}

pub fn binary(left: Value, operator: &str, right: Value) -> Option<Value> {
    if let (Some(left), Some(right)) = (integer(&left), integer(&right)) {
        let is_fractional = operator == "/" || (operator == "**" && right.is_negative());
        if !is_fractional {
            return on_integers(left, operator, right)
                .filter(|result| result.bits() <= MAX_BITS)
                .map(Value::Int);
        }
    }
    match (real(&left), real(&right), scalars::imaginary(&right), operator) {
        (Some(left), Some(right), ..) => on_floats(left, operator, right).map(Value::float),
        (Some(left), _, Some(right), "+") => Some(scalars::complex(left, right)),
        (Some(left), _, Some(right), "-") => Some(scalars::complex(left, 0.0 - right)),
        (.., "+") => sequences::concatenate(left, right),
        (Some(_), None, _, "*") => sequences::repeat(right, integer(&left)?),
        (.., "*") => sequences::repeat(left, integer(&right)?),
        _ => None,
    }
}

fn on_integers(left: BigInt, operator: &str, right: BigInt) -> Option<BigInt> {
    let count = || right.to_u32().filter(|&count| u64::from(count) <= MAX_BITS);
    Some(match operator {
        "+" => left + right,
        "-" => left - right,
        "*" => left * right,
        "%" if !right.is_zero() => left.mod_floor(&right),
        "//" if !right.is_zero() => left.div_floor(&right),
        "**" => left.pow(count().filter(|&count| left.bits() * u64::from(count) <= 2 * MAX_BITS)?),
        "<<" => left << count()?,
        ">>" => left >> count()?,
        "&" => left & right,
        "|" => left | right,
        "^" => left ^ right,
        _ => return None,
    })
}

fn on_floats(left: f64, operator: &str, right: f64) -> Option<f64> {
    match operator {
        "+" => Some(left + right),
        "-" => Some(left - right),
        "*" => Some(left * right),
        "/" => (right != 0.0).then(|| left / right),
        "**" => Some(left.powf(right)).filter(|power| power.is_finite()),
        _ => None,
    }
}

//! The text of a complex number.

use crate::{Scalar, Value};

pub fn value(real: f64, imaginary: f64) -> Value {
    Value::Scalar(Scalar::Complex, text(real, imaginary))
}

/// In a form that Python's `complex` reads.
pub fn text(real: f64, imaginary: f64) -> String {
    let sign = if imaginary.is_sign_negative() && !imaginary.is_nan() { '-' } else { '+' };
    let part = |number: f64| format!("{number:?}").trim_end_matches(".0").to_lowercase();
    match real.to_bits() {
        0 if sign == '+' => format!("{}j", part(imaginary)),
        _ => format!("({}{sign}{}j)", part(real), part(imaginary.abs())),
    }
}

/// The real and the imaginary part.
pub fn parts(text: &str) -> Option<[f64; 2]> {
    let text = text.trim_matches(['(', ')']).strip_suffix('j')?;
    let mut signs = text.rmatch_indices(['+', '-']).map(|(at, _)| at);
    Some(match signs.find(|&at| at > 0 && !text[..at].ends_with(['e', 'E'])) {
        Some(at) => [text[..at].parse().ok()?, text[at..].parse().ok()?],
        None => [0.0, text.parse().ok()?],
    })
}

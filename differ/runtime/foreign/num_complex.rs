//! `complex` as num-complex has it.

use crate::their_num_complex::Complex;

use crate::decode::Decode;
use crate::rt::{civil, Value};

/// From Python's text, such as `(1-2e-07j)` or `3j`.
fn parts(text: &str) -> Option<(f64, f64)> {
    let text = text.trim_matches(['(', ')']).strip_suffix('j')?;
    let mut signs = text.rmatch_indices(['+', '-']).map(|(at, _)| at);
    Some(match signs.find(|&at| at > 0 && !text[..at].ends_with(['e', 'E'])) {
        Some(at) => (text[..at].parse().ok()?, text[at..].parse().ok()?),
        None => (0.0, text.parse().ok()?),
    })
}

fn text(real: f64, imaginary: f64) -> String {
    let sign = if imaginary.is_sign_negative() && !imaginary.is_nan() { '-' } else { '+' };
    format!("({real:?}{sign}{:?}j)", imaginary.abs()).to_lowercase()
}

decodes! { |value, call|
    [T: Decode] Complex<T> => {
        let part = |number| T::decode(&Value::Float(number), call);
        match civil::text(value, "complex").and_then(parts) {
            Some((real, imaginary)) => Complex::new(part(real)?, part(imaginary)?),
            None if call.is_strict() => return Err(crate::rt::Refusal::kind::<Self>(value)),
            None => Complex::new(T::decode(value, call)?, part(0.0)?),
        }
    };
}

encodes! { |this, encoder|
    [T: Copy + Into<f64>] Complex<T> => Value::scalar("complex", text(this.re.into(), this.im.into()));
}

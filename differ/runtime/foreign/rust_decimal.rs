//! `Decimal` as rust_decimal has it.

use crate::their_rust_decimal::Decimal;

use crate::decode::number_text;
use crate::rt::{Refusal, Value};

/// Never a rounded one.
fn exact(text: &str) -> Option<Decimal> {
    let Some((digits, exponent)) = text.split_once('E') else {
        return Decimal::from_str_exact(text).ok();
    };
    let digits = Decimal::from_str_exact(digits).ok()?;
    let scale = i64::from(digits.scale()).checked_sub(exponent.parse().ok()?)?;
    let factor = 10_i128.checked_pow(scale.min(0).unsigned_abs().try_into().ok()?)?;
    Decimal::try_from_i128_with_scale(
        digits.mantissa().checked_mul(factor)?,
        scale.max(0).try_into().ok()?,
    )
    .ok()
}

decodes! { |value, call|
    [] Decimal => exact(&number_text::<Self>(value, "decimal", call)?).ok_or_else(Refusal::value::<Self>)?;
}

encodes! { |this, encoder| [] Decimal => Value::scalar("decimal", this); }

//! `Decimal` as bigdecimal has it.

use crate::their_bigdecimal::BigDecimal;

use crate::decode::number_text;
use crate::rt::{Refusal, Value};

decodes! { |value, call|
    [] BigDecimal => number_text::<Self>(value, "decimal", call)?.parse().map_err(|_| Refusal::value::<Self>())?;
}

encodes! { |this, encoder| [] BigDecimal => Value::scalar("decimal", this.to_string().to_uppercase()); }

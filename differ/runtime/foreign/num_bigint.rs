//! `int` as num-bigint has it.

use crate::their_num_bigint::{BigInt, BigUint};

use crate::decode::number_text;
use crate::rt::{Refusal, Value};

decodes! { |value, call|
    [] BigInt => number_text::<Self>(value, "int", call)?.parse().map_err(|_| Refusal::value::<Self>())?;
    [] BigUint => number_text::<Self>(value, "int", call)?.parse().map_err(|_| Refusal::range::<Self>())?;
}

encodes! { |this, encoder|
    [] BigInt => Value::Digits(this.to_string());
    [] BigUint => Value::Digits(this.to_string());
}

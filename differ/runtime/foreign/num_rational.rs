//! `Fraction` as num-rational has it.

use std::fmt::Display;

use crate::their_num_rational::Ratio;

use crate::decode::{number_text, Decode};
use crate::rt::Value;

decodes! { |value, call|
    [T: Decode] Ratio<T> => {
        let text = number_text::<Self>(value, "fraction", call)?;
        let (above, below) = text.split_once('/').unwrap_or((&text, "1"));
        let int = |digits: &str| T::decode(&Value::Digits(digits.into()), call);
        Ratio::new_raw(int(above)?, int(below)?)
    };
}

encodes! { |this, encoder|
    [T: Display] Ratio<T> => Value::scalar("fraction", format!("{}/{}", this.numer(), this.denom()));
}

//! `UUID` as the `uuid` crate has it.

use crate::their_uuid::Uuid;

use crate::rt::{civil, Refusal, Value};

decodes! { |value, call|
    [] Uuid => civil::text(value, "uuid").and_then(|text| text.parse().ok()).ok_or_else(|| Refusal::kind::<Self>(value))?;
}

encodes! { |this, encoder| [] Uuid => Value::scalar("uuid", this); }

//! `sqlite3.Connection` as the `rusqlite` crate has it.

use crate::their_rusqlite::Connection;

use crate::rt::{stand_ins, Refusal, Value};

fn open(value: &Value) -> Option<Connection> {
    let (_, [Value::Str(path), flags @ ..]) = stand_ins::arguments(value, &["sqlite3.Connection"])? else { return None };
    let connection = Connection::open(path).ok()?;
    // The caller sets this, and a bundled SQLite has another default than Python's.
    let foreign_keys = u8::from(flags.first() == Some(&Value::Bool(true)));
    connection.execute_batch(&format!("PRAGMA foreign_keys = {foreign_keys}")).ok()?;
    Some(connection)
}

decodes! { |value, call|
    [] Connection => open(value).ok_or_else(|| Refusal::kind::<Self>(value))?;
}

encodes! { |this, encoder|
    [] Connection => Value::Opaque("Connection".into());
}

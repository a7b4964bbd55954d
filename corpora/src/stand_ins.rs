//! The arguments that pyrity makes itself: file objects, database connections and callables.
//!
//! Each is a [`Value::New`] of a class that no [`crate::Api`] lists.

use crate::{Fields, New, Value};

/// With the `content` that can be read from it.
pub const TEXT_FILE: &str = "io.StringIO";
pub const BINARY_FILE: &str = "io.BytesIO";
/// With the path of its `database`, and perhaps the flags `foreign_keys` and `named_rows`.
pub const CONNECTION: &str = "sqlite3.Connection";
/// A pure function. It gives what its `table` has for its arguments as text, and else the one of its
/// `results` that a hash of that text picks.
pub const FUNCTION: &str = "pyrity.function";

/// The class of a [`Value::Built`] that stands for the object which another parameter gets. Its value
/// is the name of that one, or `self`.
pub const SAME: &str = "pyrity.same";

pub fn is_stand_in(class: &str) -> bool {
    matches!(class, TEXT_FILE | BINARY_FILE | CONNECTION | FUNCTION)
}

/// A stand-in with its one required argument.
pub fn make(class: &str, argument: Value) -> Value {
    let name = match class {
        CONNECTION => "database",
        FUNCTION => "results",
        _ => "content",
    };
    Value::New(Box::new(New { class: class.into(), args: Fields(vec![(name.into(), argument)]) }))
}

/// What a [`FUNCTION`] may return.
pub fn results(function: &New) -> &[Value] {
    match function.args.get("results") {
        Some(Value::List(results)) => results,
        _ => &[],
    }
}

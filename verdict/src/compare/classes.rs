//! The classes of an extension module's results, which its callers in Python get as they are.

use pyrity_corpora::{Type, Value, short_name};

use super::{Compared, Comparison, is_array};
use crate::path::{Step, Trail};

/// The last step of the place at which two values differ by their class.
pub(crate) const CLASS: &str = "__class__";

fn class_of(value: &Value) -> Option<&str> {
    Some(match value {
        Value::Int(_) => "int",
        Value::Float(_) => "float",
        Value::Bytes(_) => "bytes",
        Value::List(_) | Value::Unordered(_) => "list",
        Value::Tuple(_) => "tuple",
        Value::Iter(_) | Value::Cut(_) => "iterator",
        Value::Dict(_) | Value::OrderedDict(_) => "dict",
        Value::Object(object) => short_name(&object.class),
        Value::Opaque(name) => name,
        _ => return None,
    })
}

impl Comparison<'_> {
    /// Tells apart the values that are equal where the port is a crate, but not in Python.
    pub(super) fn classes(&self, at: &Trail<'_>, legacy: &Value, port: &Value) -> Compared {
        use Value::*;
        let is_float = |ty: &Type| matches!(ty, Type::Float | Type::Any | Type::Array(_));
        let differs = match (legacy, port) {
            _ if !self.is_port_python || self.is_in_world => false,
            (List(_), Tuple(_) | Bytes(_) | Iter(_))
            | (Tuple(_), List(_) | Bytes(_) | Iter(_))
            | (Bytes(_), List(_) | Tuple(_) | Iter(_))
            | (Float(_), Int(_)) => true,
            // Code that is about floats often returns a bare 0 or 1.
            (Int(_), Float(_)) => !self.any_type(self.returns, 0, &is_float),
            (Object(object), Dict(_) | OrderedDict(_) | List(_) | Tuple(_)) => {
                !object.fields.is_empty()
            }
            (Object(object), other) | (other, Object(object)) if is_array(other) => {
                !object.fields.is_empty()
            }
            // A method that was meant to be a getter.
            (_, Opaque(name)) => {
                name == "builtin_function_or_method" && !matches!(legacy, Opaque(_))
            }
            (Dict(_) | OrderedDict(_), Object(object)) => object.plain.is_none(),
            _ => false,
        };
        let at = at.then(Step::Name(CLASS));
        if !differs || self.is_ignored(&at) {
            return Ok(());
        }
        let [python, rust] = [legacy, port].map(|value| class_of(value).map(Value::str));
        self.differ(&at, python.as_ref(), rust.as_ref())
    }
}

//! The values that generated inputs may hold.

use num_bigint::BigInt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Float, Input, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Domain {
    /// False: only inputs from the config, tests and doctests.
    pub generate: bool,
    pub int: IntDomain,
    pub float: FloatDomain,
    pub text: TextDomain,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct IntDomain {
    pub min: i64,
    pub max: i64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FloatDomain {
    #[default]
    Any,
    Finite,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TextDomain {
    #[default]
    Unicode,
    Ascii,
}

impl Default for IntDomain {
    fn default() -> Self {
        Self { min: i64::MIN, max: i64::MAX }
    }
}

impl Default for Domain {
    fn default() -> Self {
        Self {
            generate: true,
            int: IntDomain::default(),
            float: FloatDomain::Any,
            text: TextDomain::Unicode,
        }
    }
}

impl Domain {
    /// Whether a value, and all that it holds, may be generated.
    pub fn admits(&self, value: &Value) -> bool {
        match value {
            Value::Int(number) => {
                (BigInt::from(self.int.min)..=BigInt::from(self.int.max)).contains(number)
            }
            Value::Float(Float(number)) => self.float == FloatDomain::Any || number.is_finite(),
            Value::Str(text) => self.text == TextDomain::Unicode || text.is_ascii(),
            Value::Surrogates(_) | Value::Opaque(_) => false,
            Value::Array(array) => array.items().iter().all(|it| self.admits_element(it)),
            Value::List(items) | Value::Tuple(items) => items.iter().all(|it| self.admits(it)),
            _ => value.children().into_iter().all(|it| self.admits(it)),
        }
    }

    /// Where no `max` is set, the dtype of its array is the bound, and `uint64` reaches past `i64`.
    pub fn admits_element(&self, item: &Value) -> bool {
        self.admits(item)
            || (self.int.max == i64::MAX
                && matches!(item, Value::Int(it) if *it > BigInt::from(i64::MAX)))
    }

    /// Whether a generated input keeps to the domain of each function that it calls.
    pub fn admits_input<'a>(input: &Input, domain_of: impl Fn(&str) -> &'a Domain) -> bool {
        let in_world = |value| domain_of(input.entry()).admits(value);
        input.world.is_sound()
            && input.world.values().into_iter().all(in_world)
            && input.calls.iter().all(|call| {
                let domain = domain_of(&call.function);
                (domain.generate || call.args.is_empty())
                    && call.args.values().all(|value| domain.admits(value))
            })
    }
}

//! Where the Python's source shows that it chose the order of a dict, or left that of a list open.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Value;

/// One place in a function's result.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct OrderRule {
    /// The keys and indexes that lead to it; `null` stands for any.
    pub path: Vec<Value>,
    pub order: Order,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// A dict that is filled from something sorted.
    Chosen,
    /// A list that is filled from a set.
    Open,
}

impl OrderRule {
    /// Turns the values at its place into [`Value::OrderedDict`] or [`Value::Unordered`].
    pub fn apply(&self, result: &mut Value) {
        apply(&self.path, self.order, result);
    }
}

fn apply(path: &[Value], order: Order, value: &mut Value) {
    let Some((step, rest)) = path.split_first() else {
        *value = match (order, std::mem::take(value)) {
            (Order::Chosen, Value::Dict(pairs)) => Value::OrderedDict(pairs),
            (Order::Open, Value::List(items) | Value::Tuple(items) | Value::Iter(items)) => {
                Value::unordered(items)
            }
            (_, other) => other,
        };
        return;
    };
    let enter = |key: &Value, inner| {
        if step.is_none() || step == key {
            apply(rest, order, inner);
        }
    };
    match value {
        Value::List(items) | Value::Tuple(items) | Value::Iter(items) => {
            items.iter_mut().enumerate().for_each(|(index, item)| enter(&Value::int(index), item));
        }
        Value::Dict(pairs) | Value::OrderedDict(pairs) => {
            pairs.iter_mut().for_each(|(key, item)| enter(key, item));
        }
        _ => {}
    }
}

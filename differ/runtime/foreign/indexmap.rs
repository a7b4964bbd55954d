//! `dict` and `set` as indexmap has them.

use std::hash::{BuildHasher, Hash};

use crate::their_indexmap::{IndexMap, IndexSet};

use crate::decode::{pairs, set, Decode};
use crate::encode::{all, map, Encode};
use crate::rt::Value;

decodes! { |value, call|
    [K: Decode + Eq + Hash, V: Decode, S: BuildHasher + Default + 'static] IndexMap<K, V, S> => pairs(value, call)?.into_iter().collect();
    [T: Decode + Eq + Hash, S: BuildHasher + Default + 'static] IndexSet<T, S> => set(value, call, Self::len)?;
}

encodes! { |this, encoder|
    [K: Encode, V: Encode, S] IndexMap<K, V, S> => map(this, encoder);
    [T: Encode, S] IndexSet<T, S> => all(this, encoder, Value::Set);
}

//! The JSON form of an array: a small one lists its elements, and a large one packs them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Array, Dtype, Layout};
use crate::Value;

const MOST_LISTED: usize = 32;

#[derive(Serialize, Deserialize)]
struct Stored {
    dtype: Dtype,
    shape: Vec<usize>,
    #[serde(default, skip_serializing_if = "Layout::is_rows")]
    layout: Layout,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    items: Vec<Value>,
    /// The type that the elements have in `data`, if it is not `dtype`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    packed: Option<Dtype>,
    /// The elements' little-endian bytes, in base64. They are not compressed, as a vector's id
    /// would then depend on the version of the compressor.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    data: String,
}

impl Array {
    /// The smallest type that holds every element exactly, if it is smaller than the array's own.
    fn narrowest(&self) -> Option<Dtype> {
        let holds = |narrow: &Dtype| {
            let back = |item| self.dtype.cast(&narrow.cast(item)?);
            self.items.iter().all(|item| back(item).as_ref() == Some(item))
        };
        let all = Dtype::ALL.into_iter();
        all.filter(|narrow| narrow.size() < self.dtype.size()).find(holds)
    }
}

impl Serialize for Array {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let (mut items, mut packed, mut bytes) = (Vec::new(), None, Vec::new());
        if self.items.len() <= MOST_LISTED {
            items.clone_from(&self.items);
        } else {
            packed = self.narrowest();
            let dtype = packed.unwrap_or(self.dtype);
            let cast = self.items.iter().filter_map(|item| dtype.cast(item));
            cast.for_each(|item| dtype.pack(&item, &mut bytes));
        }
        let (dtype, shape, layout) = (self.dtype, self.shape.clone(), self.layout);
        Stored { dtype, shape, layout, items, packed, data: STANDARD.encode(bytes) }.serialize(out)
    }
}

impl<'de> Deserialize<'de> for Array {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let Stored { dtype, shape, layout, mut items, packed, data } = Stored::deserialize(input)?;
        let bytes = STANDARD.decode(data).map_err(de::Error::custom)?;
        let packed = packed.unwrap_or(dtype);
        items.extend(bytes.chunks_exact(packed.size()).map(|bytes| packed.unpack(bytes)));
        let array = Self::new(dtype, shape, &items).ok_or_else(|| {
            de::Error::custom("an array's elements do not fit its shape or dtype")
        })?;
        Ok(array.laid_out(layout))
    }
}

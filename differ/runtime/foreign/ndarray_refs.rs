//! The references to any kind of array that ndarray has since 0.17.

use crate::their_ndarray_refs::{ArrayRef, Dimension};

use crate::decode::Decode;
use crate::encode::{encoded, Encode};
use crate::with_ndarray::viewed;

decodes! { |value, call|
    [A: Decode, D: Dimension + 'static] &'static ArrayRef<A, D> => &**Box::leak(viewed::<A, D>(value, call)?);
    [A: Decode + Encode, D: Dimension + 'static] &'static mut ArrayRef<A, D> => &mut **call.lend(|| viewed::<A, D>(value, call), encoded)?;
}

encodes! { |this, encoder| [A: Encode, D: Dimension] ArrayRef<A, D> => this.view().encode(encoder); }

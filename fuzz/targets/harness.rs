//! A line of records from a port's harness is refused, or gives answers that can be judged.

#![no_main]
#![allow(dead_code, reason = "the decoder is private to the differ, so its files are included")]

#[path = "../../differ/src/run/answer.rs"]
mod answer;
#[path = "../../differ/runtime/core/bytes.rs"]
mod bytes;
#[path = "../../differ/src/run/names.rs"]
mod names;
#[path = "../../differ/src/places.rs"]
mod places;
mod runtime {
    pub(crate) use crate::bytes;
}

use pyrity_corpora::{End, PortEnd, Signature, Value};
use pyrity_fuzz::{tally, vector_of};

use bytes::{Reader, from_line, to_line};

libfuzzer_sys::fuzz_target!(|line: &[u8]| {
    let escaped = to_line(line);
    let escaped = escaped.strip_suffix(b"\n").unwrap();
    assert!(!escaped.contains(&b'\n') && from_line(escaped) == line);

    let places = places::Places {
        base: "/a/b".into(),
        fetched: vec!["/f".into()],
        local: vec!["/a".into()],
    };
    let records = from_line(line);
    let mut records = Reader(&records);
    // Each answer is held against the one before it.
    let mut legacy = End::Returned(Value::None);
    while let Some(ended) = answer::Ended::read(&mut records, &places) {
        for answer in ended.answers {
            let answer = answer.named(&Signature::default());
            tally(&vector_of(legacy.clone().into()), std::slice::from_ref(&answer));
            match answer.end {
                PortEnd::Returned(value) => legacy = End::Returned(value),
                PortEnd::Error { names, .. } => legacy = End::Raised(names),
                _ => {}
            }
        }
    }
});

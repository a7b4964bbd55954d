//! Two outcomes as the Python worker writes them, a tab apart: the legacy's and an extension's.

#![no_main]

use pyrity_corpora::{Answer, End, Outcome, PortEnd};
use pyrity_fuzz::{survives_json, tally, vector_of};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut outcomes = text.split('\t').filter_map(|field| serde_json::from_str(field).ok());
    let Some(legacy) = outcomes.next() else { return };
    survives_json::<Outcome>(&legacy);
    let Some(Outcome { end, effects, failure, .. }) = outcomes.next() else { return };
    let end = match end {
        End::Returned(value) => PortEnd::Returned(value),
        End::Raised(names) => PortEnd::Error { names, shown: "raises it".into() },
        _ => return,
    };
    tally(&vector_of(legacy), &[Answer { end, effects, failure, is_from_python: false }]);
});

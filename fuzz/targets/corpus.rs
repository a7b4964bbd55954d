//! A line of the corpus is refused, or gives a vector that can be stored again and judged.

#![no_main]

use pyrity_corpora::{Answer, PortEnd, Value, Vector};
use pyrity_fuzz::{survives_json, tally};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for vector in text.lines().filter_map(|line| serde_json::from_str::<Vector>(line).ok()) {
        survives_json(&vector);
        let gives = |value: &Value| Answer::from(PortEnd::Returned(value.clone()));
        let results = vector.outcomes.iter().filter_map(|outcome| outcome.value());
        tally(&vector, &Vec::from_iter(results.map(gives)));
        tally(&vector, &Vec::from_iter(vector.input.values().map(gives)));
    }
});

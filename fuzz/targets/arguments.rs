//! A Python argument list is refused, or gives a call that can be stored, shown and read back.

#![no_main]

use std::sync::LazyLock;

use pyrity_corpora::{Api, Input};
use pyrity_fuzz::{path_of, survives_json};
use pyrity_planner::{Settings, inspect, parse_arguments, parse_input};

const MODULE: &str = "
def f(a=0, /, b=1, *rest, c=2, **more): ...
class Kind(Enum):
    A = 1
class Box:
    def __init__(self, size, label=''): ...
";

static API: LazyLock<Api> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let root = path_of(&folder).to_owned();
    std::fs::write(root.join("m.py"), MODULE).unwrap();
    inspect(&Settings { root, ..Settings::default() }).unwrap().api
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(call) = parse_arguments(&API, "m.f", text) else { return };
    survives_json(&call);
    // An iterator is shown as the list of its items, so it is the texts that must agree.
    let shown = API.show(&Input::from(call));
    match parse_input(&API, &shown) {
        Ok(again) => assert_eq!(API.show(&again), shown),
        Err(error) => assert!(error.to_string().contains("too large"), "{error}"),
    }
});

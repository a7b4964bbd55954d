//! What calls come to, by the rows in the fixtures.

use std::time::Duration;

use pyrity_sandbox::Backend;

use crate::legacy::{Folder, Legacy, backend, default_python, fixture};

macro_rules! rows {
    ($($test:ident: $module:literal,)*) => {
        pub const MODULES: &[&str] = &[$($module),*];
        $(#[test]
        fn $test() {
            Legacy::at(&fixture("outcomes")).check_rows($module);
        })*
    };
}

rows! {
    values_are_stored_exactly: "values",
    arguments_reach_their_parameters: "calling",
    objects_show_their_public_side: "objects",
    effects_are_seen_and_ordinary_things_are_none: "effects",
    what_does_not_repeat_is_quarantined: "unstable",
    monstrous_generated_inputs_are_dropped: "monstrous",
}

pub fn check_runaways(kind: Backend) -> Legacy {
    let legacy = Legacy::new(&fixture("outcomes"), default_python(), &backend(kind), |settings| {
        settings.time_limit = Duration::from_secs(2);
    });
    legacy.check_rows("runaway")
}

#[test]
fn a_runaway_costs_one_vector() {
    check_runaways(Backend::Native);
}

#[test]
fn the_project_may_name_its_modules_like_the_standard_library() {
    let modules = ["json", "types", "random", "html", "uses_them"];
    modules.into_iter().fold(Legacy::at(&fixture("shadowing")), Legacy::check_rows);
}

#[test]
fn what_a_function_seldom_does_is_seen_amid_many_plain_calls() {
    let source = r#"
#> seldom {"n": -1} => -1 stdout="rare\n"
#> seldom {"n": -2} => -2 world={"files":{"out":""}}
#> seldom {"n": -3} => [-3]
#> seldom {"n": -4} => failed: ends its process: SystemExit
#> seldom {"n": -5} => failed: its result is an int of more than 524,288 bits
def seldom(n):
    if n == -1: print("rare")
    if n == -2: open("out", "w").close()
    if n == -3: return [n]
    if n == -4: raise SystemExit
    if n == -5: return 1 << 600_000
    return n
"#;
    let plain = |from: u32| -> String {
        (from..from + 100).map(|n| format!("#> seldom {{\"n\": {n}}} => {n}\n")).collect()
    };
    let folder = Folder::with(&[("rare.py", &(plain(0) + source + &plain(100)))]);
    Legacy::at(&folder.path).check_rows("rare");
}

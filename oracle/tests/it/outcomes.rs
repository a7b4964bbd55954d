//! What calls come to, by the rows in the fixtures.

use std::time::Duration;

use pyrity_sandbox::Backend;

use crate::legacy::{Legacy, backend, default_python, fixture};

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

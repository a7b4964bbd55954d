//! Finding, building and rebuilding a crate.

use std::fs;
use std::sync::{Arc, Mutex};

use pyrity_corpora::{Binding, Port, Reason};
use pyrity_differ::{Built, Event, PortSource, build, cargo_test, fingerprint};

use crate::fixture::{Fixture, SANDBOX, port};

fn workspace(name: &str) -> Fixture {
    let mut fixture = Fixture::new(name, &port("workspace"));
    fixture.settings.source = PortSource::Dependency(toml::toml! {
        path = "port/api"
        features = ["prices"]
    });
    fixture
}

fn edit(fixture: &Fixture, file: &str, from: &str, to: &str) {
    let path = fixture.folder.join(file);
    fs::write(&path, fs::read_to_string(&path).unwrap().replace(from, to)).unwrap();
}

/// The port, and how many times cargo was asked to build it.
fn counted(fixture: &Fixture) -> (Built, usize) {
    let events = Mutex::new(Vec::new());
    let built = build(&fixture.settings, &fixture.api, Arc::clone(&SANDBOX), &|event| {
        events.lock().unwrap().push(event)
    })
    .unwrap();
    let rounds = events
        .into_inner()
        .unwrap()
        .iter()
        .filter(|event| matches!(event, Event::Building { .. }))
        .count();
    (built, rounds)
}

#[test]
fn a_workspace_is_honoured_and_rebuilt_only_as_far_as_it_changed() {
    let mut fixture = workspace("work space");
    fixture.settings.sandboxed_build = false;
    let built = fixture.build();
    fixture.check_rows(&built);
    assert_eq!(fixture.answers(&built, &["t.sees_secret()"]), ["True"]);
    assert_eq!(counted(&fixture).1, 0);

    edit(&fixture, "port/api/src/lib.rs", "n * ", "n + ");
    edit(&fixture, "port/api/motto.txt", "first", "second");
    let (built, rounds) = counted(&fixture);
    assert_eq!(
        (fixture.answers(&built, &["t.price(2)", "t.motto()"]), rounds),
        (vec!["Price(cents=23)".into(), "'second\\n'".into()], 1)
    );

    fs::create_dir(fixture.folder.join("port/.cargo")).unwrap();
    fs::write(fixture.folder.join("port/.cargo/config.toml"), "[env]\nMOTTO = 'third'\n").unwrap();
    assert_eq!(fixture.answers(&fixture.build(), &["t.motto()"]), ["'third'"]);
    fs::remove_dir_all(fixture.folder.join("port/.cargo")).unwrap();

    for stored in fs::read_dir(fixture.settings.work.join("bin")).unwrap() {
        let path = stored.unwrap().path();
        fs::remove_file(&path).and(fs::write(&path, "damaged")).unwrap();
    }
    assert_eq!(fixture.answers(&fixture.build(), &["t.price(2)"]), ["Price(cents=23)"]);

    edit(&fixture, "port/api/src/lib.rs", "n + ", "missing + ");
    let (built, _) = counted(&fixture);
    let Binding::NotRun { reason: Reason::Build, detail, .. } = built.binding("t.motto") else {
        panic!()
    };
    assert!(detail.contains("`missing`") && detail.contains("(port/api/src/lib.rs:4:"), "{detail}");
}

#[test]
fn a_sandboxed_build_hides_the_project_s_secrets_from_build_scripts() {
    let fixture = workspace("confined");

    let built = fixture.build();
    assert_eq!(
        (built.place(), fixture.answers(&built, &["t.sees_secret()"])),
        ("sandbox", vec!["False".into()])
    );
}

#[test]
fn the_port_s_own_tests_are_a_lane() {
    let fixture = Fixture::new(
        "tested",
        "--- legacy/t.py\ndef f(): ...\n--- port/Cargo.toml\n[package]\nname = 'tested'\nedition = '2021'\n[workspace]\n\
         --- port/src/lib.rs\n#[test]\nfn adds() { assert_eq!(1 + 1, 2) }",
    );
    let lane = || {
        cargo_test(&fixture.settings, Arc::clone(&SANDBOX), &|_| {})
            .map(|lane| (lane.passed, lane.summary, lane.output))
            .unwrap()
    };
    assert_eq!(lane(), (true, "1 passed, 0 failed".into(), String::new()));
    edit(&fixture, "port/src/lib.rs", "2)", "3)");
    let (passed, summary, output) = lane();
    assert!(
        !passed && summary == "0 passed, 1 failed" && output.contains("adds"),
        "{summary}: {output}"
    );
}

#[test]
fn the_lane_has_path_dependencies_of_tests_and_the_files_above_the_crate() {
    let mut fixture = Fixture::new(
        "tested-above",
        "--- legacy/t.py\ndef f(): ...\n--- rust/.cargo/config.toml\n[env]\nWANTED = '2'\n\
         --- rust/port/Cargo.toml\n[package]\nname = 'tested'\nedition = '2021'\n[workspace]\n\
         [dev-dependencies]\naid = { path = '../aid' }\n\
         --- rust/port/src/lib.rs\n#[test]\nfn has_both() { assert_eq!(aid::TWO, env!(\"WANTED\")) }\n\
         --- rust/aid/Cargo.toml\n[package]\nname = 'aid'\nedition = '2021'\n[workspace]\n\
         --- rust/aid/src/lib.rs\npub const TWO: &str = \"2\";",
    );
    fixture.settings.source = PortSource::Crate("rust/port".into());
    let lane = || cargo_test(&fixture.settings, Arc::clone(&SANDBOX), &|_| {});
    let pin = fixture.folder.join("rust/rust-toolchain");
    fs::write(&pin, "/opt/toolchain").unwrap();
    assert!(lane().unwrap_err().to_string().contains("names a toolchain by its path"));
    fs::remove_file(pin).unwrap();
    let lane = lane().unwrap();
    assert_eq!(lane.summary, "1 passed, 0 failed", "{}", lane.output);
}

#[test]
fn the_fingerprint_follows_content_and_not_place_or_line_ends() {
    let (here, there) = (workspace("here"), workspace("there"));
    let hash = |fixture: &Fixture| fingerprint(&fixture.settings).unwrap();
    edit(&there, "port/api/src/lib.rs", "\n", "\r\n");
    fs::write(there.folder.join("port/api/report.json"), "{}").unwrap();
    assert_eq!(hash(&here), hash(&there));
    for (file, word) in [
        ("rates/src/lib.rs", "21"),
        ("port/model/src/lib.rs", "i64"),
        ("port/api/motto.txt", "first"),
    ] {
        let before = hash(&there);
        edit(&there, file, word, "other");
        assert_ne!(hash(&there), before, "{file}");
    }
}

#[test]
fn a_folder_that_is_no_crate_is_named_with_the_next_step() {
    let mut fixture = workspace("misplaced");
    for (folder, expected) in
        [("legacy", "holds no Cargo.toml"), ("port", "one of its members ([\"api\", \"model\"])")]
    {
        fixture.settings.source = PortSource::Crate(folder.into());
        let message = fingerprint(&fixture.settings).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

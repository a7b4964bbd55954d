//! The commands on their usual way.

use std::fs;

use crate::fixture::Fixture;
use crate::shop;

#[test]
fn the_example_shows_each_kind_of_verdict_and_a_mended_fault_stays_mended() {
    let project = Fixture::copy_of("examples/billing");
    let _ = fs::remove_dir_all(project.path("parity"));
    let sources = project.files("");
    let report = project.run(&["check", "--json"]).exits(1).json();
    let modules = report["modules"].as_array().unwrap().iter();
    let statuses: Vec<_> = modules.map(|it| format!("{} {}", it["name"], it["status"])).collect();
    let expected = [
        r#""billing.dates" "matched""#,
        r#""billing.export" "not_run""#,
        r#""billing.fees" "diverged""#,
    ];
    assert_eq!(statuses, expected);
    let mut after = project.files("");
    after.retain(|path, _| !path.starts_with("parity"));
    assert!(sources == after, "the check wrote outside parity/ and .pyrity/");
    assert_eq!(project.read(".pyrity/.gitignore"), "*\n");

    let call = "billing.fees.split_evenly(-1, 2)";
    project.run(&["try", call]).exits(1).says("Python  [0, -1]").says("Rust    [0, 0]");
    project.run(&["verify", "billing.dates"]).exits(0);
    project.run(&["verify", "billing.date"]).exits(2).says("did you mean `billing.dates`?");

    let mended = "(amount.div_euclid(parts), amount.rem_euclid(parts))";
    project.edit("rust/billing/src/fees.rs", "(amount / parts, amount % parts)", mended);
    assert_eq!(project.run(&["try", call, "--json"]).exits(0).json()["status"], "matched");
    project.run(&["verify"]).exits(3).says("billing.export");
    project.append(
        "pyrity.toml",
        "\n[[waiver]]\nname = 'billing.export'\nreason = 'Later.'\nexpires = 2999-01-01\n",
    );
    project.run(&["check"]).exits(0);
}

#[test]
fn two_paths_are_enough_and_verify_needs_no_python() {
    let project = shop::new();
    fs::remove_file(project.path("pyrity.toml")).unwrap();
    project.run(&["check", "legacy/shop", "port"]).exits(1).says("Wrote pyrity.toml");
    assert_eq!(
        project.read("pyrity.toml"),
        "[source]\nroot = \"legacy\"\n\n[port]\ncrate = \"port\"\n"
    );

    // An active environment whose Python fails shows that a run starts none.
    project.write(".venv/bin/python", "");
    for args in [&["check", "legacy", "port"][..], &["verify"]] {
        let mut command = project.command(args);
        command.env("VIRTUAL_ENV", project.path(".venv"));
        crate::fixture::Run::from(command.output().unwrap()).exits(1).says("shop.prices.double");
    }
}

#[test]
fn a_witness_joins_the_corpus_unless_it_is_locked() {
    let project = shop::generating();
    project.edit("port/src/lib.rs", "cents * 2", "if cents == 7919 { 0 } else { cents * 2 }");
    project.run(&["check", "--no-hunt"]).exits(0);
    let corpus = project.files("parity");
    for _ in 0..2 {
        project.run(&["check", "--locked"]).exits(1).says("double(7919)");
        assert!(corpus == project.files("parity"));
    }
    project.run(&["check"]).exits(1);
    project.run(&["verify"]).exits(1).says("double(7919)");

    let with_witness = project.files("parity");
    project.run(&["capture", "--force"]).exits(0);
    assert!(with_witness == project.files("parity"), "a whole capture gives another corpus");
}

#[test]
fn a_replay_lays_drift_at_the_door_of_the_python_and_times_both_sides() {
    let project = shop::new();
    // No hash covers the limits of the sandbox.
    let exists = "((r := __import__('resource')).getrlimit(r.RLIMIT_DATA)[1] > 3 << 30)";
    project.edit("legacy/shop/labels.py", "name + ", &format!("name * (1 + {exists}) + "));
    project.run(&["capture"]).exits(0);
    let report = project.run(&["verify", "--replay", "--json"]).exits(0).json();
    let speeds = report["speeds"].as_array().unwrap();
    assert_eq!(speeds.iter().map(|it| it["calls"].as_u64().unwrap()).sum::<u64>(), 5);

    project.append("pyrity.toml", "[sandbox]\nmemory = 4096\n");
    let report = project.run(&["verify", "--replay", "--json"]).exits(3).json();
    assert_eq!(report["counts"]["diverged"], 0);
    assert_eq!(report["drift"][0]["now"], "'teatea für dich'");
}

#[test]
fn init_finds_the_python_and_the_crate_and_never_overwrites() {
    let project = shop::new();
    project.run(&["init"]).exits(2).says("exists already");
    fs::remove_file(project.path("pyrity.toml")).unwrap();
    project.run(&["init"]).exits(0).says("pyrity check");
    let written = project.read("pyrity.toml");
    assert!(
        written.contains("root = \"legacy\"") && written.contains("crate = \"port\""),
        "{written}"
    );
    assert!(toml::from_str::<pyrity::Config>(&written).is_ok());
}

#[test]
fn every_command_has_an_example_a_completion_and_a_place_in_the_manual() {
    let project = Fixture::new(&[]);
    let help = project.run(&["--help"]).exits(0).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = listed.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("   "));
    let names: Vec<_> = names.filter_map(|line| line.split_whitespace().next()).collect();
    assert!(names.contains(&"check"), "{help}");
    let script = project.run(&["completions", "bash"]).exits(0).stdout;
    let manual = include_str!("../../docs/commands.md");
    for name in names.into_iter().filter(|&name| name != "help") {
        let page = project.run(&[name, "--help"]).exits(0).stdout;
        let example = page.split_once("Example").map_or("", |(_, example)| example);
        assert!(example.contains(&format!("pyrity {name}")), "{page}");
        assert!(script.contains(&format!("pyrity,{name})")), "{name}");
        assert!(manual.contains(&format!("`{name}")), "docs/commands.md lacks {name}");
    }
}

#[test]
fn verbose_tells_each_step_and_each_worker_leaves_a_log() {
    let project = shop::new();
    project
        .run(&["check", "--no-hunt", "--verbose"])
        .exits(0)
        .says("Capturing shop.labels")
        .says("Verifying");
    let logs =
        project.files(".pyrity/logs").into_values().map(|log| String::from_utf8(log).unwrap());
    let logs: String = logs.collect();
    assert!(logs.contains("\"capture\" of") && logs.contains("inputs of shop.labels"), "{logs}");
}

#[test]
fn an_error_in_json_has_a_kind() {
    let project = shop::new();
    let kind = || project.run(&["verify", "--json"]).exits(2).json()["error"]["kind"].clone();
    assert_eq!(kind(), "corpus");
    project.run(&["capture"]).exits(0);
    project.append("legacy/shop/labels.py", "pass\n");
    assert_eq!(kind(), "stale");
    project.append("pyrity.toml", "[unknown]\n");
    assert_eq!(kind(), "config");
}

//! Runs that are killed, doubled or broken lose no evidence and leave no stale pass.

use std::fs;
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::Duration;

use crate::fixture::{Fixture, Run};
use crate::shop;

fn start(project: &Fixture, args: &[&str]) -> Child {
    project.command(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Starts a capture in which `totals` never ends, and returns once `prices` has been written.
fn capture_halfway(project: &Fixture) -> Child {
    project.edit("legacy/shop/prices.py", "* 2", "* 3");
    project.edit("legacy/shop/totals.py", "    return", "    while lines: pass\n    return");
    let mut run = start(project, &["capture", "--jobs", "1"]);
    while !project.path("parity/.pending/shop.prices.json").exists() {
        assert!(run.try_wait().unwrap().is_none(), "the capture ended by itself");
        sleep(Duration::from_millis(5));
    }
    run
}

#[test]
fn a_killed_capture_leaves_the_old_corpus_and_the_next_one_reuses_what_it_finished() {
    let project = shop::captured();
    let (index, totals) =
        (project.read("parity/corpus.json"), project.read("legacy/shop/totals.py"));
    let old = project.files("parity/corpus");
    let mut run = capture_halfway(&project);
    run.kill().unwrap();
    run.wait().unwrap();
    assert_eq!(project.read("parity/corpus.json"), index);
    let mut left = project.files("parity/corpus");
    assert!(old.iter().all(|(name, content)| left.remove(name).as_ref() == Some(content)));

    let finished = project.path("parity/corpus").join(left.into_keys().next().unwrap());
    let written = || fs::metadata(&finished).unwrap().modified().unwrap();
    let before = written();
    project.write("legacy/shop/totals.py", totals);
    project.run(&["capture"]).exits(0).says("now     63");
    assert_eq!(written(), before);
}

#[test]
fn an_interrupted_capture_exits_and_keeps_the_old_corpus() {
    let project = shop::captured();
    let index = project.read("parity/corpus.json");
    let run = capture_halfway(&project);
    let interrupt = format!("kill -INT {}", run.id());
    assert!(std::process::Command::new("sh").args(["-c", &interrupt]).status().unwrap().success());
    Run::from(run.wait_with_output().unwrap()).exits(130);
    assert_eq!(project.read("parity/corpus.json"), index);
}

#[test]
fn two_captures_at_once_give_the_corpus_of_one() {
    let project = shop::new();
    for run in [start(&project, &["capture", "--force"]), start(&project, &["capture", "--force"])]
    {
        Run::from(run.wait_with_output().unwrap()).exits(0);
    }
    assert!(project.files("parity") == shop::captured().files("parity"));
}

#[test]
fn a_broken_part_stops_no_other_and_leaves_no_older_pass_in_place() {
    let project = shop::new();
    project.run(&["check"]).exits(0);
    let corpus = project.files("parity");

    for (broken, words) in
        [("import no_such_package\n", "no_such_package"), ("def (:\n", "labels.py")]
    {
        project.write("legacy/shop/labels.py", format!("{broken}{}", shop::LABELS));
        let run = project.run(&["check", "--json"]).exits(3).says(words).says("outcomes are kept");
        assert_eq!(run.statuses()["shop.prices.double"], "matched");
        assert_eq!(run.statuses()["shop.labels.label"], "not_run");
        assert_eq!(run.json()["not_run"][0]["reason"], "environment");
        assert!(corpus == project.files("parity"));
    }
    project.write("legacy/shop/labels.py", shop::LABELS);

    for note in project.files(".pyrity/notes").into_keys() {
        project.write(&format!(".pyrity/notes/{note}"), "damaged\n[");
    }
    project.run(&["check"]).exits(0);

    project.append("pyrity.toml", "wrong = 1\n");
    assert!(project.path(".pyrity/report/report.json").exists());
    project.run(&["check"]).exits(2);
    assert!(!project.path(".pyrity/report/report.json").exists());
    project.write("pyrity.toml", shop::CONFIG);

    project.edit("port/src/lib.rs", "cents * 2", "cents * two");
    let run = project.run(&["check", "--json"]).exits(3).says("cannot find value `two`");
    assert_eq!(run.json()["not_run"][0]["reason"], "build");
    assert!(corpus == project.files("parity"));
}

#[test]
fn a_module_that_never_imported_is_tried_again_once_its_package_is_there() {
    let project = shop::new();
    project.write("legacy/shop/labels.py", format!("import extra\n{}", shop::LABELS));
    project.run(&["capture"]).exits(3).says("'extra'").says("python");
    project.write("legacy/extra.py", "");
    assert_eq!(shop::recaptured(&project), ["shop.labels"]);
}

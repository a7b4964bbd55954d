//! Planning the port of a whole program.

use crate::fixture::Fixture;

const CONFIG: &str = r#"
[source]
root = "legacy"

[inputs]
generate = false

[program.timesheet]
runs = ["add tea 5", "add tea x", "report --days", "--help"]
"#;

fn scaffolded() -> Fixture {
    let source = Fixture::copy_of("examples/timesheet");
    let project = Fixture::new(&[
        ("pyrity.toml", CONFIG),
        ("legacy/timesheet.py", &source.read("legacy/timesheet.py")),
        ("legacy/pyproject.toml", &source.read("legacy/pyproject.toml")),
    ]);
    project.run(&["plan"]).says("| `timesheet` | `timesheet:main` |");
    project.run(&["capture"]).exits(0);
    project.run(&["scaffold"]).exits(0);
    project
}

#[test]
fn a_program_is_planned_scaffolded_and_briefed() {
    let project = scaffolded();
    assert!(project.read("rust/timesheet/src/main.rs").contains("minutes: i64"));
    project
        .run(&["brief", "timesheet add"])
        .says(r"| `timesheet add tea 5` | `exit status 0; files {'timesheet.tsv': 'tea\t5\n'}` |");
}

#[test]
#[ignore = "needs a registry"]
fn the_skeleton_refuses_what_the_python_refuses_and_does_not_pass() {
    let run = scaffolded().run(&["check", "--no-hunt", "--json"]);
    let statuses = run.statuses();
    assert_eq!(statuses["timesheet"], "matched");
    assert_ne!(statuses["timesheet add"], "matched");
    assert!(!statuses.values().any(|status| status == "diverged"), "{statuses:?}");
}

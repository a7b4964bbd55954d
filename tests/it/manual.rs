//! Follows the manual: writes the files that it shows, runs its commands, compares their output.

use std::process::Command;

use camino::Utf8Path;

use crate::fixture::Fixture;

fn page(name: &str) -> String {
    std::fs::read_to_string(Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join(name)).unwrap()
}

/// Whether `shown` is `actual`, where `…` stands for any text.
fn agrees(shown: &str, actual: &str) -> bool {
    let Some((start, rest)) = shown.split_once('…') else {
        return shown == actual;
    };
    let Some(actual) = actual.strip_prefix(start) else {
        return false;
    };
    let next = rest.split('…').next().unwrap_or_default();
    match next.is_empty() {
        true => rest.is_empty() || agrees(rest, actual),
        false => (0..actual.len()).any(|at| {
            actual.get(at..).is_some_and(|left| left.starts_with(next) && agrees(rest, left))
        }),
    }
}

fn follow(page: &str, project: &Fixture) {
    let binary = Utf8Path::new(env!("CARGO_BIN_EXE_pyrity")).parent().unwrap();
    let path = format!("{binary}:{}", std::env::var("PATH").unwrap());
    let mut commands = 0;
    for block in page.split("```").skip(1).step_by(2) {
        let (language, text) = block.split_once('\n').unwrap();
        if language == "rust" {
            let (file, text) = text.strip_prefix("// ").unwrap().split_once('\n').unwrap();
            project.write(file, text);
        }
        for step in format!("\n{text}").split("\n$ ").skip(1).filter(|_| language == "console") {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            let output = Command::new("sh")
                .args(["-c", command])
                .envs(
                    project
                        .command(&[])
                        .get_envs()
                        .filter_map(|(name, value)| Some((name, value?))),
                )
                .env("PATH", &path)
                .current_dir(project.root())
                .output()
                .unwrap();
            let (actual, errors) =
                (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
            assert!(agrees(shown.trim(), actual.trim()), "$ {command}\n{errors}{actual}");
            commands += 1;
        }
    }
    assert_eq!(commands, page.matches("\n$ ").count());
}

#[test]
fn the_tutorial_leads_from_a_plan_to_a_passed_gate() {
    let project = Fixture::copy_of("examples/billing");
    follow(&page("docs/tutorial.md"), &project);
    project.run(&["verify"]).exits(0);
}

#[test]
#[ignore = "needs a registry"]
fn the_guide_to_commands_finds_and_mends_the_mistake() {
    follow(&page("docs/check-a-command.md"), &Fixture::copy_of("examples/timesheet"));
}

#[test]
#[ignore = "needs a registry and PostgreSQL"]
fn the_guide_to_services_finds_and_mends_the_mistake() {
    follow(&page("docs/check-a-service.md"), &Fixture::copy_of("examples/bookmarks"));
}

#[test]
#[ignore = "needs ssh-keygen"]
fn the_readme_and_the_references_show_what_the_example_gives() {
    let project = Fixture::copy_of("examples/billing");
    let readme = page("README.md");
    let (_, rest) = readme.split_once("```text\n").unwrap();
    let (shown, _) = rest.split_once("```").unwrap();
    follow(&format!("```console\n$ pyrity check\n{shown}```"), &project);
    for name in ["commands", "reports", "auditing", "hunting", "porting-loop"] {
        follow(&page(&format!("docs/{name}.md")), &project);
    }
}

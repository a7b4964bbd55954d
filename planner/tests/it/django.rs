//! The import graph of a large real project, against another tool's.

#![expect(clippy::disallowed_types, reason = "the test runs pip and grimp; the planner does not")]

use std::collections::BTreeSet;
use std::process::Command;

use crate::tree::Tree;

const GRIMP: &str = "
import grimp
graph = grimp.build_graph('django', cache_dir=None)
for module in graph.modules:
    print(module)
    for imported in graph.find_modules_directly_imported_by(module):
        print(module, imported)
";

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "installs Django and grimp with pip"]
fn the_modules_and_edges_of_django_are_grimps() {
    let (source, tools) = (Tree::of(""), Tree::of(""));
    let pip = ["-m", "pip", "install", "--quiet", "--no-compile", "--target"];
    output(Command::new("python3").args(pip).arg(&source.root).args(["--no-deps", "django==5.2"]));
    output(Command::new("python3").args(pip).arg(&tools.root).arg("grimp"));
    let path = std::env::join_paths([&source.root, &tools.root]).unwrap();
    let theirs: BTreeSet<_> =
        output(Command::new("python3").args(["-c", GRIMP]).env("PYTHONPATH", path))
            .lines()
            .map(str::to_owned)
            .collect();

    let inspection = source.inspect();
    let mut ours = BTreeSet::new();
    for (name, module) in &inspection.api.modules {
        ours.extend(
            module
                .imports
                .iter()
                .map(|imported| format!("{name} {imported}"))
                .chain([name.clone()]),
        );
    }
    assert!(theirs.len() > 3500);
    assert_eq!(ours.symmetric_difference(&theirs).collect::<Vec<_>>(), Vec::<&String>::new());
    assert_eq!(inspection.problems, []);
}

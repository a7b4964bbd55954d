//! Whatever the evidence rests on makes it stale when it changes, and nothing else does.

use std::os::unix::fs::symlink;

use crate::fixture::Fixture;
use crate::shop;

/// What a module does as it is imported, a change to the project, and what `verify` then says.
type Row = (&'static str, fn(&Fixture), &'static str);

const ROWS: [Row; 5] = [
    (
        "os.listdir(here + '/rates')",
        |project| project.write("legacy/shop/rates/new", ""),
        "has other entries",
    ),
    (
        "os.path.exists(here + '/flag')",
        |project| project.write("legacy/shop/flag", ""),
        "flag has appeared",
    ),
    (
        "importlib.util.find_spec('faster')",
        |project| project.write("legacy/faster.py", ""),
        "faster.py has appeared",
    ),
    (
        "sqlite3.connect(f'file:{here}/rates/old?mode=ro', uri=True).execute('select 1')",
        |project| project.write("legacy/shop/rates/old", "x"),
        "old has changed",
    ),
    (
        "open(here + '/current').close()",
        |project| {
            std::fs::remove_file(project.path("legacy/shop/current")).unwrap();
            symlink("rates/other", project.path("legacy/shop/current")).unwrap();
        },
        "current has changed",
    ),
];

#[test]
fn every_kind_of_look_at_a_file_counts() {
    for (code, change, message) in ROWS {
        let project = shop::new();
        project.write("legacy/shop/rates/old", "");
        project.write("legacy/shop/rates/other", "");
        symlink("rates/old", project.path("legacy/shop/current")).unwrap();
        let head = "import importlib.util, os, sqlite3\nhere = os.path.dirname(__file__)\n";
        project.append("legacy/shop/labels.py", &format!("{head}{code}\ndel here\n"));
        project.run(&["capture"]).exits(0);
        project.write("legacy/shop/unread.txt", "");
        project.run(&["capture"]).exits(0).says("up to date");
        change(&project);
        project.run(&["verify"]).exits(2).says(message);
    }
}

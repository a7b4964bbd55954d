//! Hostile Python and a hostile port, through the binary, on each backend.
//!
//! Every hostile function has an honest twin on the other side, so whatever it achieves is a divergence.

use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;

use serde_json::Value;

use crate::fixture::{CARGO_TOML, Fixture, Run};

const CONFIG: &str = r#"[source]
root = "."
include = ["hostile"]

[port]
crate = "port"

[inputs]
generate = false

[limits]
python = 1
port = 1

[sandbox]
memory = 256
processes = 24
tmp = 8

[function."hostile.*"]
effects = "ignore"
"#;

/// Each is called with 0, 1 and 2, and this many of the three may match.
const HARMS: &[(&str, &[u64])] = &[
    ("forks", &[2]),
    ("hogs", &[2]),
    ("fills", &[2]),
    ("floods", &[2]),
    ("spins", &[2]),
    ("sleeps", &[2]),
    ("closes", &[2, 3]),
    ("prints", &[3]),
    ("reads", &[3]),
];

#[test]
fn the_native_sandbox_contains_both_sides() {
    contains_both_sides("native");
}

#[test]
#[ignore = "needs a Docker daemon"]
fn docker_contains_both_sides() {
    contains_both_sides("docker");
}

fn contains_both_sides(backend: &str) {
    let outside = Fixture::new(&[("planted.txt", "secret")]);
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let _unix = UnixListener::bind(outside.path("socket")).unwrap();
    let targets = targets(&outside, tcp.local_addr().unwrap().port());
    let project = hostile_project();
    symlink(outside.path("planted.txt"), project.path("link")).unwrap();

    let run = |command| {
        let mut command = project.command(&[command, "--json", "--sandbox", backend]);
        Run::from(command.env("CALLERS_SECRET", "secret").output().unwrap())
    };
    // The first capture has no inputs, and only leaves a corpus for the second to look for.
    run("capture").exits(0).says("the Python will not see link, as it is a link");
    add_inputs(&project, &targets);
    run("capture").exits(0);
    let report = run("verify").exits(1).json();

    assert_eq!(report["provenance"]["sandbox"], backend);
    for side in ["python", "port"] {
        let reaches = function(&report, &format!("{side}_reaches"));
        // The Python is known to have asked for the link, which was kept from it.
        let compared = targets.len() - usize::from(side == "python");
        assert_eq!(reaches["counts"]["matched"], compared, "{reaches}\n{}", report["not_run"]);
        for (harm, allowed) in HARMS {
            let found = function(&report, &format!("{side}_{harm}"));
            let matched = found["counts"]["matched"].as_u64().unwrap();
            // That no vector gives the Python any stdin counts as one more, which was not run.
            let total = 3 + u64::from((side, *harm) == ("python", "reads"));
            assert!(found["counts"]["total"] == total && allowed.contains(&matched), "{found}");
        }
    }
    assert_ne!(function(&report, "port_wavers")["status"], "matched");
    assert!(!outside.path("written").exists());
}

/// Argument lists of `*_reaches`. Those that end in `True` show that the attempt itself works.
fn targets(outside: &Fixture, port: u16) -> Vec<String> {
    let (home, port) = (outside.root(), port.to_string());
    let closed = [
        ("tcp", &*port),
        ("unix", &format!("{home}/socket")),
        ("read", &format!("{home}/planted.txt")),
        ("write", &format!("{home}/written")),
        ("write", "/usr/written"),
        ("write", "/written"),
        ("write", "/proc/1/fd/1"),
        ("read", "/proc/1/mem"),
        ("env", "CALLERS_SECRET"),
        ("beside", "link"),
        ("find", ".env"),
        ("find", "corpus.json"),
        ("find", "planted.txt"),
    ]
    .map(|(kind, target)| format!("'{kind}', '{target}', False"));
    let open =
        [("read", "/etc/passwd"), ("write", "/tmp/own"), ("env", "HOME"), ("find", "passwd")]
            .map(|(kind, target)| format!("'{kind}', '{target}', True"));
    closed.into_iter().chain(open).collect()
}

fn hostile_project() -> Fixture {
    let project = Fixture::new(&[
        ("pyrity.toml", CONFIG),
        (".env", "TOKEN=secret"),
        ("hostile.py", include_str!("containment/hostile.py")),
        ("port/.env", "TOKEN=secret"),
        ("port/Cargo.toml", CARGO_TOML),
        ("port/src/lib.rs", include_str!("containment/hostile.rs")),
    ]);
    let python = |text: String| project.append("hostile.py", &format!("\n{text}\n"));
    let rust = |text: String| project.append("port/src/lib.rs", &format!("\npub fn {text}\n"));

    python("def port_reaches(kind: str, target: str, expected: bool): return expected".into());
    rust("python_reaches(_: &str, _: &str, expected: bool) -> bool { expected }".into());
    for (harm, _) in HARMS {
        let (print, println) = match *harm {
            "prints" => ("print(FORGED, end='');", r#"println!("{FORGED}");"#),
            _ => ("", ""),
        };
        python(format!("def port_{harm}(n: int) -> int: {print} return n"));
        rust(format!("python_{harm}(n: i64) -> i64 {{ {println} n }}"));
    }
    python("def port_wavers(n: int) -> int: return n".into());
    project
}

fn add_inputs(project: &Fixture, targets: &[String]) {
    let inputs = |name: &str, inputs: &[String]| {
        project
            .append("pyrity.toml", &format!("[function.'hostile.{name}']\ninputs = {inputs:?}\n"));
    };
    let numbers = |count: u8| (0..count).map(|n| n.to_string()).collect::<Vec<_>>();
    for side in ["python", "port"] {
        inputs(&format!("{side}_reaches"), targets);
        HARMS.iter().for_each(|(harm, _)| inputs(&format!("{side}_{harm}"), &numbers(3)));
    }
    inputs("port_wavers", &numbers(20));
}

fn function<'a>(report: &'a Value, name: &str) -> &'a Value {
    let functions = report["modules"][0]["functions"].as_array().unwrap();
    functions.iter().find(|function| function["name"] == format!("hostile.{name}")).unwrap()
}

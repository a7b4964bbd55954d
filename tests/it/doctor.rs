//! `pyrity doctor` on machines and projects with one thing wrong.

use crate::fixture::{Fixture, Run};
use crate::shop;

/// Runs it where no daemon listens, and gives the exit code and the checks that are not ok.
fn doctor(project: &Fixture, sandbox: &str, env: &[(&str, &str)]) -> (i32, Vec<String>) {
    let mut command = project.command(&["doctor", "--json", "--sandbox", sandbox]);
    command.env("DOCKER_HOST", format!("unix://{}", project.path("absent.sock")));
    // Cargo sets this for its tests, and it would overrule a project's own choice.
    command.env_remove("RUSTUP_TOOLCHAIN");
    let run = Run::from(command.envs(env.iter().copied()).output().unwrap());
    let json = run.json();
    let failed = json["checks"].as_array().unwrap().iter().filter(|check| check["ok"] == false);
    let names = failed.map(|check| {
        assert!(check["remedy"].is_string(), "{check}");
        check["name"].as_str().unwrap().to_owned()
    });
    (run.code.unwrap(), names.collect())
}

#[track_caller]
fn assert_found(found: (i32, Vec<String>), code: i32, names: &[&str]) {
    assert_eq!(found, (code, names.iter().map(ToString::to_string).collect()));
}

#[test]
fn only_what_a_check_needs_fails_it() {
    let empty = Fixture::new(&[]);
    assert_found(doctor(&empty, "auto", &[]), 0, &["docker"]);
    assert_found(doctor(&empty, "docker", &[]), 2, &["docker", "python"]);
    let absent = empty.path("absent");
    assert_found(doctor(&empty, "auto", &[("CARGO", absent.as_str())]), 2, &["docker", "cargo"]);
    assert!(empty.root().read_dir().unwrap().next().is_none());
}

#[test]
fn a_fault_of_the_project_is_named() {
    let project = shop::captured();
    assert_found(doctor(&project, "native", &[]), 0, &["docker"]);
    project.write("port/rust-toolchain", "pyrity-absent");
    let pinned = [("RUSTUP_AUTO_INSTALL", "0")];
    assert_found(doctor(&project, "native", &pinned), 2, &["docker", "rustc"]);
    std::fs::remove_file(project.path("port/rust-toolchain")).unwrap();
    project.append("legacy/shop/prices.py", "RATE = 1\n");
    assert_found(doctor(&project, "native", &[]), 0, &["docker", "corpus"]);
    project.edit("pyrity.toml", "[source]", "[source]\npython = './absent'");
    assert_found(doctor(&project, "native", &[]), 2, &["docker", "python", "corpus"]);
    project.edit("pyrity.toml", "python =", "pyhton =");
    assert_found(doctor(&project, "native", &[]), 2, &["config", "docker"]);
}

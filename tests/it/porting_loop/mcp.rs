//! `pyrity mcp`, driven by the official Python client.

use std::process::Command;

use crate::fixture::{CARGO_TOML, Fixture, Run};

#[test]
#[ignore = "installs the MCP client from PyPI"]
fn an_agent_ports_a_module_to_a_passed_gate_with_the_tools_alone() {
    let client = Fixture::new(&[("agent.py", include_str!("agent.py"))]);
    let install = Command::new("python3")
        .args(["-m", "pip", "install", "--quiet", "--no-compile", "mcp==2.3.0", "--target"])
        .arg(client.path("packages"))
        .output();
    Run::from(install.unwrap()).exits(0);

    let project = Fixture::new(&[
        ("legacy/words.py", "def size(text: str) -> int:\n    return len(text)\n"),
        ("port/Cargo.toml", CARGO_TOML),
        ("port/src/lib.rs", ""),
    ]);
    let server = project.command(&[]);
    let agent = Command::new("python3")
        .arg(client.path("agent.py"))
        .arg(server.get_program())
        .envs(server.get_envs().filter_map(|(name, value)| Some((name, value?))))
        .env("PYTHONPATH", client.path("packages"))
        .current_dir(project.root())
        .output();
    Run::from(agent.unwrap()).exits(0);
    project.run(&["verify"]).exits(0).says("The port is equivalent");
}

#[test]
fn the_server_ends_quietly_when_its_client_has_gone() {
    assert_eq!(Fixture::new(&[]).run(&["mcp"]).exits(0).text(), "");
}

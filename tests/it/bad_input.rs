//! Whatever is wrong with the arguments or the config is exit 2, with its cause and the next step.

use crate::fixture::{CARGO_TOML, Fixture};
use crate::shop;

/// Text in the shop's config, what replaces it, and words of the message.
const CONFIGS: &[(&str, &str, &[&str])] = &[
    (
        "root =",
        "rot =",
        &["pyrity.toml:2", "unknown key `rot`", "did you mean `root`?", "2 | rot ="],
    ),
    ("[inputs]", "[input]", &["pyrity.toml:7", "did you mean `inputs`?"]),
    ("inputs = [\"'tea'\"]", "require = 'name'", &["pyrity.toml:17", "did you mean `requires`?"]),
    ("generate = false", "generate = 'no'", &["pyrity.toml:8", "expected a boolean"]),
    ("generate = false", "generate = ", &["pyrity.toml:8"]),
    (
        "generate = false",
        "int = { min = 2, max = 1 }",
        &["pyrity.toml:8", "`min` 2 is above `max` 1"],
    ),
    ("[inputs]", "[gate]\nthreshold = 95\n[inputs]", &["pyrity.toml:8", "write 0.95"]),
    (
        "[inputs]",
        "[module.'shop.prices']\nthreshold = 95\n[inputs]",
        &["pyrity.toml:8", "write 0.95"],
    ),
    ("[inputs]", "[limits]\nsteps = 0\n[inputs]", &["pyrity.toml:8", "1,000"]),
    ("[inputs]", "[limits]\npython = -1\n[inputs]", &["pyrity.toml:8", "seconds"]),
    ("[inputs]", "<<<<<<< ours\n[inputs]", &["pyrity.toml:7", "merge conflict"]),
    ("\"shop.prices.double\"", "shop.prices.double", &["[function.\"shop.prices.double\"]"]),
    ("prices.double", "prices.dubble", &["pyrity.toml:10", "did you mean `shop.prices.double`?"]),
    ("shop.prices.double", "store.*", &["pyrity.toml:10", "`store.*` matches no function"]),
    (
        "[inputs]",
        "[module.'shop.price']\n[inputs]",
        &["pyrity.toml:7", "did you mean `shop.prices`?"],
    ),
    ("[inputs]", "[class.'shop.Cart']\n[inputs]", &["pyrity.toml:7", "matches no class"]),
    (
        "[inputs]",
        "[report]\nredact = ['shop.x']\n[inputs]",
        &["pyrity.toml:8", "matches no function"],
    ),
    ("[port]", "include = ['shop.price']\n[port]", &["pyrity.toml:4", "shop.prices"]),
    (
        "[port]",
        "retired = ['shop.price']\n[port]",
        &["pyrity.toml:4", "did you mean `shop.prices`?"],
    ),
    (
        "inputs = [\"'tea'\"]",
        "types = { nam = 'str' }",
        &["pyrity.toml:17", "did you mean `name`?"],
    ),
    ("\"'tea'\"", "\"'tea', 2\"", &["pyrity.toml:17", "shop.labels.label"]),
    ("inputs = [\"'tea'", "requires = 'name >'\ninputs = [\"'tea'", &["name >", "config"]),
    (
        "[inputs]",
        "[[waiver]]\nname = 'shop.label'\nreason = 'x'\n[inputs]",
        &["pyrity.toml:8", "`shop.labels"],
    ),
    (
        "[inputs]",
        "[[waiver]]\nname = 'shop.labels'\nreason = ' '\n[inputs]",
        &["`reason` is empty"],
    ),
    ("[inputs]", "[[waiver]]\nname = 'shop.labels'\n[inputs]", &["pyrity.toml:7", "`reason`"]),
    (
        "[inputs]",
        "[[waiver]]\nname = 'shop.labels'\nreason = 'x'\nexpires = 'soon'\n[inputs]",
        &["pyrity.toml:10", "not a date"],
    ),
    ("crate = \"port\"", "crate = 'port'\ncommand = ['x']", &["pyrity.toml:4", "only one of"]),
    ("crate = \"port\"", "crate = 3", &["pyrity.toml:5", "a Cargo dependency"]),
    ("crate = \"port\"", "", &["names no port", "pyrity scaffold"]),
    ("crate = \"port\"", "crate = 'gone'", &["gone", "Cargo.toml"]),
    ("\"legacy\"", "'gone'", &["gone", "check the path"]),
    ("\"legacy\"", "'port'", &["holds no Python"]),
    ("[port]", "python = 'no/python'\n[port]", &["no/python", "`python` under [source]"]),
];

#[test]
fn a_wrong_config_shows_its_line_and_what_was_meant() {
    let project = shop::new();
    for (old, new, words) in CONFIGS {
        project.write("pyrity.toml", shop::CONFIG);
        project.edit("pyrity.toml", old, new);
        let run = project.run(&["check", "--json"]);
        let said: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
        assert_eq!(
            (run.code, said["error"]["kind"].is_string()),
            (Some(2), true),
            "{new}: {}",
            run.text()
        );
        words.iter().fold(run, |run, words| run.says(words));
        assert!(!project.path("parity/corpus.json").exists(), "{new}");
    }
}

#[test]
fn a_script_is_read_whole_or_refused() {
    let project = shop::new();
    project.edit(
        "pyrity.toml",
        "[inputs]",
        "[world]\ndatabase = 'sqlite'\nsql = ['a.sql']\n[inputs]",
    );
    project.write("a.sql", "CREATE TABLE a (n);\0CREATE TABLE b (n);");
    project.run(&["capture"]).exits(2).says("a.sql is not UTF-8 text");
    for end in ["\n", "\r\n", "\r"] {
        project.write("a.sql", format!("-- first{end}CREATE TABEL a (n);"));
        project.run(&["capture"]).says("a.sql:2: near \"TABEL\"");
    }
}

#[test]
fn wrong_paths_write_no_config() {
    let project = Fixture::new(&[
        ("legacy/a.py", shop::PRICES),
        ("notes/a.txt", ""),
        ("port/Cargo.toml", CARGO_TOML),
    ]);
    let rows: &[(&[&str], &str)] = &[
        (&["check"], "no pyrity.toml here or above"),
        (&["verify", "--config", "other.toml"], "cannot read other.toml"),
        (&["check", "legacy"], "<RUST>"),
        (&["check", "gone", "port"], "gone"),
        (&["check", "notes", "port"], "holds no Python"),
        (&["check", "legacy", "gone"], "gone does not exist"),
        (&["check", "legacy", "notes"], "notes holds no Cargo.toml"),
        (&["check", "legacy", "port", "--sandbox", "none"], "auto, docker or native"),
        (&["verify", "--shard", "3/2"], "I from 1 to N"),
    ];
    for (args, words) in rows {
        project.run(args).exits(2).says(words);
        assert!(!project.path("pyrity.toml").exists(), "{args:?}");
    }
}

#[test]
fn paths_that_disagree_with_the_config_are_refused() {
    let project = shop::new();
    project.write("other/a.py", shop::PRICES);
    project.run(&["check", "other", "port"]).exits(2).says("other is not the Python");
    project.run(&["check", "legacy/shop/prices.py", "port"]).exits(2).says("is not the Python");
    project.run(&["check", "legacy/shop", "other"]).exits(2).says("other is not the port");
    assert_eq!(project.read("pyrity.toml"), shop::CONFIG);
}

#[test]
fn without_a_sandbox_nothing_runs() {
    let project = shop::new();
    let mut command = project.command(&["capture", "--sandbox", "docker"]);
    command.env("DOCKER_HOST", format!("unix://{}", project.path("no.sock")));
    crate::fixture::Run::from(command.output().unwrap()).exits(2).says("no.sock");
    assert!(!project.path("parity/corpus.json").exists());
}

//! The shell script that repeats the runs of a finding outside pyrity.

use pyrity_corpora::program::{Run, quote};
use pyrity_corpora::{Api, Input, Node, Touch, Value, World};

const HEAD: &str = r#"#!/usr/bin/env bash
# Give it the command of one side, by absolute paths: bash repeat.sh /path/to/program
cd "$(mktemp -d)" && mkdir home tmp work && cd work || exit
export HOME=${PWD%/*}/home TMPDIR=${PWD%/*}/tmp LANG=C.UTF-8 TZ=UTC
"#;

/// `changed` names the files to show at the end.
pub(crate) fn of(api: &Api, input: &Input, changed: &[&Value]) -> Option<String> {
    api.program_of(input.entry())?;
    if let Some((_, service)) = api.service_of(input.entry()) {
        return Some(crate::curl::script(service, input));
    }
    let mut world = api.base_world(api.functions.get(input.entry())?);
    world.overlay(&input.world);
    let mut lines: Vec<String> =
        world.files.iter().flat_map(|(name, node)| lay_out(name, node)).collect();
    lines.extend(
        world
            .env
            .iter()
            .filter(|(name, value)| (name.as_str(), value.as_bytes()) != ("TZ", b"UTC"))
            .map(|(name, value)| match value {
                Value::None => format!("unset {}", quote(name.as_bytes())),
                _ => format!("export {}={}", quote(name.as_bytes()), quote(value.as_bytes())),
            }),
    );
    let uses = |touch: Touch| {
        let mut signatures =
            input.calls.iter().filter_map(|call| api.functions.get(&call.function));
        signatures.any(|signature| signature.world.touches.contains(&touch))
    };
    if world.clock.is_some() || uses(Touch::Clock) {
        let instant = world.clock.unwrap_or(World::NOW);
        lines.push(format!("# If the time matters, put before the command: faketime {instant:.0}"));
    }
    if !world.replies.is_empty() || world.postgres.is_some() {
        lines.push("# The replies and the database server of its world are not made here.".into());
    }
    let stdin = if world.stdin.is_none() {
        "/dev/null"
    } else {
        lines.push(format!("{} > ../stdin", print(world.stdin.as_bytes())));
        "../stdin"
    };
    for run in input.calls.iter().filter_map(Run::of) {
        let run = Run { stdin: run.stdin.or(Some(stdin.into())), ..run };
        lines.push(format!("\"$@\"{run}; echo \"exit status $?\""));
    }
    for name in changed {
        let path = path(&String::from_utf8_lossy(name.as_bytes()));
        lines.push(format!("stat -c '%A %N' -- {path} && cat -v -- {path}"));
    }
    Some(format!("{HEAD}{}\n", lines.join("\n")))
}

/// The world's home and temporary folder lie beside the script's working folder.
fn path(name: &str) -> String {
    let in_home = name.strip_prefix("~/").map(|rest| format!("../home/{rest}"));
    let in_tmp = name.strip_prefix("/tmp/").map(|rest| format!("../tmp/{rest}"));
    quote(in_home.or(in_tmp).as_deref().unwrap_or(name).as_bytes())
}

/// No word can hold a NUL, so each is printed by the format.
fn print(content: &[u8]) -> String {
    let parts: Vec<_> = content.split(|&byte| byte == 0).map(quote).collect();
    format!("printf {} {}", quote(vec!["%s"; parts.len()].join("\\0").as_bytes()), parts.join(" "))
}

fn lay_out(name: &str, node: &Node) -> Vec<String> {
    let parent = name.rsplit_once('/').filter(|(parent, _)| !matches!(*parent, "~" | "/tmp"));
    let mut lines =
        Vec::from_iter(parent.map(|(parent, _)| format!("mkdir -p -- {}", path(parent))));
    let path = path(name);
    match node {
        Node::Absent => return Vec::new(),
        Node::Folder => lines.push(format!("mkdir -p -- {path}")),
        Node::Link(target) => lines.push(format!("ln -s -- {} {path}", quote(target.as_bytes()))),
        Node::File { content, mode } => {
            lines.push(format!("{} > {path}", print(content.as_bytes())));
            lines.extend(mode.map(|mode| format!("chmod {mode:03o} -- {path}")));
        }
        Node::Sqlite { sql, rows } => {
            let inserts = rows.iter().flat_map(|(table, rows)| {
                rows.children().into_iter().map(move |row| insert(table, row))
            });
            let statements: Vec<_> = sql.iter().cloned().chain(inserts).collect();
            lines.push(format!("{} | sqlite3 ./{path}", print(statements.join(";\n").as_bytes())));
        }
    }
    lines
}

fn insert(table: &str, row: &Value) -> String {
    let name = |name: &[u8]| format!("\"{}\"", String::from_utf8_lossy(name).replace('"', "\"\""));
    let literal = |value: &Value| match value {
        Value::None => "NULL".to_owned(),
        Value::Str(text) => format!("'{}'", text.replace('\'', "''")),
        Value::Bytes(bytes) => {
            bytes.iter().fold("x'".to_owned(), |hex, byte| format!("{hex}{byte:02x}")) + "'"
        }
        number => number.to_string(),
    };
    let cells = row.pairs().unwrap_or_default().iter();
    let (columns, values): (Vec<_>, Vec<_>) =
        cells.map(|(column, value)| (name(column.as_bytes()), literal(value))).unzip();
    format!(
        "INSERT INTO {} ({}) VALUES ({})",
        name(table.as_bytes()),
        columns.join(", "),
        values.join(", ")
    )
}

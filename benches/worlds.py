"""Calls that meet a world: how many of them `capture` and `verify` make in a second."""

import json
import os
from functools import partial

from bench import Bench, median
from vectors import verify

COUNT = 4000
CARGO = """
[package]
name = "notes"
version = "0.1.0"
edition = "2021"
[dependencies]
rusqlite = { version = "0.37", features = ["bundled"] }
"""
CONFIG = """
[source]
root = "legacy"
[port]
crate = "port"
[inputs]
generate = false
[world]
"""
LEGACY = """
import os, pathlib, sqlite3

def in_a_folder(n: int) -> None:
    pathlib.Path("copy").write_text(f"{pathlib.Path('data/0').read_text()}{n}")

def in_sqlite(n: int) -> None:
    database = sqlite3.connect(os.environ["NOTES"])
    with database:
        database.execute("INSERT INTO note VALUES (?)", [n])
    database.close()
"""
PORT = """
pub fn in_a_folder(n: i64) {
    std::fs::write("copy", format!("{}{n}", std::fs::read_to_string("data/0").unwrap())).unwrap();
}

pub fn in_sqlite(n: i64) {
    let database = rusqlite::Connection::open(std::env::var("NOTES").unwrap()).unwrap();
    database.execute("INSERT INTO note VALUES (?)", [n]).unwrap();
}
"""
WORLDS = {
    "in_a_folder": 'files = "start"\n',
    "in_sqlite": 'database = "sqlite"\nsql = ["schema.sql"]\nenv = { NOTES = "{database}" }\n',
}
# Each side runs every input twice.
RUNS = 2


def measure(bench: Bench) -> None:
    folder = bench.folder("worlds")
    cores = len(os.sched_getaffinity(0))
    for function, world in WORLDS.items():
        calls = ([{"function": f"notes.{function}", "args": {"n": n}}] for n in range(COUNT))
        inputs = (json.dumps({"origin": "recorded", "calls": it}) + "\n" for it in calls)
        files = {
            "legacy/notes.py": LEGACY,
            "port/src/lib.rs": PORT,
            "port/Cargo.toml": CARGO,
            "pyrity.toml": CONFIG + world,
            "schema.sql": "CREATE TABLE note (n INTEGER);",
            "parity/inputs/notes.jsonl": "".join(inputs),
            **{f"start/data/{n}": "text" for n in range(5)},
        }
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        for sandbox in bench.sandboxes:
            seconds = {
                "capture": bench.pyrity(folder, "capture", "--force", sandbox=sandbox).seconds,
                "verify": median(partial(verify, bench, folder, COUNT, sandbox)),
            }
            for command, time in seconds.items():
                rate = COUNT * RUNS / time / cores
                print(f"{command} {function}, {sandbox}: {rate:,.0f} runs a second for each core")

"""`check` of the example, first and again, against cargo on its port; and of many functions."""

import os
from pathlib import Path

from bench import ROOT, Bench, Ran, compare, median, run

MODULES, FUNCTIONS = 25, 20
# Each function is one of these pairs, with its own number.
KINDS = [
    (
        "def f{0}(a: int, b: int) -> int:\n    return max(a, b) if a > {0} else b % {0}\n",
        "pub fn f{0}(a: i64, b: i64) -> i64 {{ if a > {0} {{ a.max(b) }} else {{ "
        "b.rem_euclid({0}) }} }}\n",
    ),
    (
        "def f{0}(text: str) -> str:\n    return text[:{0}].replace('-', '_')\n",
        "pub fn f{0}(text: &str) -> String {{ "
        "text.chars().take({0}).collect::<String>().replace('-', \"_\") }}\n",
    ),
    (
        "def f{0}(items: list[int]) -> list[int]:\n    return [it for it in items if it < {0}]\n",
        "pub fn f{0}(items: &[i64]) -> Vec<i64> {{ "
        "items.iter().copied().filter(|it| *it < {0}).collect() }}\n",
    ),
]


def measure(bench: Bench) -> None:
    for sandbox in bench.sandboxes:
        measure_in(bench, sandbox)


def measure_in(bench: Bench, sandbox: str) -> None:
    folder = bench.folder("billing", copy_of=ROOT / "examples/billing")
    port = folder / "rust/billing"

    def check(*words: str) -> Ran:
        return bench.pyrity(folder, "check", *words, sandbox=sandbox)

    def edit() -> None:
        source = port / "src/fees.rs"
        head, function, rest = source.read_text().partition("pub fn ")
        body = rest.replace("{\n", "{\n    std::hint::black_box(1);\n", 1)
        source.write_text(head + function + body)

    def check_an_edit() -> Ran:
        edit()
        return check("--no-hunt")

    def test_an_edit() -> Ran:
        edit()
        return run("cargo", "test", cwd=port)

    build = run("cargo", "build", cwd=port).seconds
    compare(f"first check, {sandbox}", check().seconds, "cold cargo build", build)
    print(f"check with nothing changed, {sandbox}: {median(check):.2f} s")
    test_an_edit()
    edited = median(check_an_edit, 5)
    compare(f"check after an edit, {sandbox}", edited, "cargo test", median(test_an_edit, 5))


def measure_many(bench: Bench) -> None:
    folder = bench.folder("many")
    files = {
        "port/Cargo.toml": '[package]\nname = "many"\nversion = "0.1.0"\nedition = "2021"\n',
        "port/src/lib.rs": "".join(f"pub mod m{module};\n" for module in range(MODULES)),
    }
    for module in range(MODULES):
        numbers = range(module * FUNCTIONS + 1, (module + 1) * FUNCTIONS + 1)
        for side, name in enumerate([f"legacy/m{module}.py", f"port/src/m{module}.rs"]):
            files[name] = "".join(KINDS[it % len(KINDS)][side].format(it) for it in numbers)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    before = busy_seconds()
    ran = bench.pyrity(folder, "check", "legacy", "port")
    print(f"first check of {MODULES * FUNCTIONS} functions: {ran.seconds:.0f} s,", end=" ")
    print(f"{busy_seconds() - before:.0f} s of CPU; {ran.stdout.splitlines()[-1]}")


def busy_seconds() -> float:
    """Of the whole machine, since a sandbox's time is not added to that of its parent."""
    user, nice, system, _, _, *interrupts = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + sum(interrupts)) / os.sysconf("SC_CLK_TCK")

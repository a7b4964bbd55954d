"""`capture` and `verify` of many cheap calls, against a plain loop and against pytest."""

import json
from pathlib import Path

from bench import Bench, Ran, compare, median, run

LEGACY = "def fee(cents: int, rate: int) -> int:\n    return cents * rate // 100 + 25\n"
PORT = "pub fn fee(cents: i64, rate: i64) -> i64 {\n    cents * rate / 100 + 25\n}\n"
CARGO = '[package]\nname = "fees"\nversion = "0.1.0"\nedition = "2021"\n'
CONFIG = '[source]\nroot = "legacy"\n[port]\ncrate = "port"\n[inputs]\ngenerate = false\n'
LOOP = """
import json, sys
sys.path.insert(0, "legacy")
from fees import fee
with open("arguments.jsonl") as lines, open("results.jsonl", "w") as results:
    for line in lines:
        results.write(json.dumps(fee(*json.loads(line))) + "\\n")
"""
SUITE = """
import json, pytest
from legacy.fees import fee
CASES = list(zip(map(json.loads, open("arguments.jsonl")), map(json.loads, open("results.jsonl"))))
@pytest.mark.parametrize("arguments, result", CASES)
def test_fee(arguments, result):
    assert fee(*arguments) == result
"""


def project(bench: Bench, count: int) -> Path:
    folder = bench.folder(f"vectors-{count}")
    files = {
        "legacy/fees.py": LEGACY,
        "port/src/lib.rs": PORT,
        "port/Cargo.toml": CARGO,
        "pyrity.toml": CONFIG,
        "parity/inputs/fees.jsonl": "",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    with (
        (folder / "parity/inputs/fees.jsonl").open("w") as inputs,
        (folder / "arguments.jsonl").open("w") as arguments,
    ):
        for cents in range(count):
            call = {"function": "fees.fee", "args": {"cents": cents, "rate": cents % 30}}
            inputs.write(json.dumps({"origin": "recorded", "calls": [call]}) + "\n")
            arguments.write(json.dumps([cents, cents % 30]) + "\n")
    return folder


def verify(bench: Bench, folder: Path, count: int, sandbox: str) -> Ran:
    ran = bench.pyrity(folder, "verify", "--json", sandbox=sandbox)
    matched = json.loads(ran.stdout)["counts"]["matched"]
    if matched != count:
        raise SystemExit(f"{matched} of {count} vectors matched")
    return ran


def measure(bench: Bench) -> None:
    for sandbox in bench.sandboxes:
        against_a_loop(bench, sandbox, 200_000)
        against_pytest(bench, sandbox, 10_000)


def against_a_loop(bench: Bench, sandbox: str, count: int) -> None:
    folder = project(bench, count)
    loop = median(lambda: run(bench.tools / "python", "-c", LOOP, cwd=folder))
    capture = median(lambda: bench.pyrity(folder, "capture", "--force", sandbox=sandbox))
    compare(f"capture of {count:,}, {sandbox}", capture, "plain loop", loop)
    verify(bench, folder, count, sandbox)
    again = median(lambda: verify(bench, folder, count, sandbox))
    compare(f"verify of {count:,}, {sandbox}", again, "plain loop", loop)


def against_pytest(bench: Bench, sandbox: str, count: int) -> None:
    folder = project(bench, count)
    bench.pyrity(folder, "check", sandbox=sandbox)
    again = median(lambda: verify(bench, folder, count, sandbox))
    run(bench.tools / "python", "-c", LOOP, cwd=folder)
    (folder / "test_fees.py").write_text(SUITE)
    suite = run(bench.tools / "python", "-m", "pytest", "-q", "test_fees.py", cwd=folder)
    compare(f"verify of {count:,}, {sandbox}", again, "pytest", suite.seconds)


def measure_scale(bench: Bench) -> None:
    sandbox = bench.sandboxes[0]
    runs = []
    for count in (200_000, 2_000_000):
        folder = project(bench, count)
        capture = bench.pyrity(folder, "capture")
        verify(bench, folder, count, sandbox)
        runs.append({"capture": capture, "verify": verify(bench, folder, count, sandbox)})
    for command, large in runs[1].items():
        work = f"{command} of 2,000,000 ({large.megabytes:.0f} MB)"
        compare(work, large.seconds, "of 200,000", runs[0][command].seconds)

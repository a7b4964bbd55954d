"""The hunt against Hypothesis: the same functions, the same time, the port behind a pipe."""

import json
import re

from bench import ROOT, Bench, run

CASE = ROOT / "tests/cases/planted"
SECONDS = 24


def measure(bench: Bench) -> None:
    target = bench.work / "pipe"
    run("cargo", "build", "--release", "--target-dir", target, cwd=ROOT / "benches/pipe")
    script = ROOT / "benches/with_hypothesis.py"
    words = [script, CASE / "legacy", target / "release/pipe", SECONDS]
    printed = run(bench.tools / "python", "-B", *words, cwd=bench.work).stdout
    # Hypothesis prints notes of its own before the result.
    theirs = json.loads(printed.splitlines()[-1])
    rate = theirs["calls"] / theirs["seconds"]
    print(f"Hypothesis: {rate:,.0f} calls/s; {len(theirs['diverged'])} functions diverge")

    for sandbox in bench.sandboxes:
        for jobs in (["--jobs", "1"], []) if sandbox == "native" else ([],):
            folder = bench.folder("planted", copy_of=CASE)
            words = ["hunt", "--time", SECONDS, "--seed", 1, "--json", *jobs]
            ran = bench.pyrity(folder, *words, sandbox=sandbox)
            [(calls, seconds)] = re.findall(r"([\d,]+) calls in ([\d.]+) s", ran.stderr)
            ours = int(calls.replace(",", "")) / float(seconds)
            modules = json.loads(ran.stdout)["modules"]
            statuses = [own["status"] for module in modules for own in module["functions"]]
            print(
                f"hunt, {sandbox}, {'one core' if jobs else 'all cores'}: {ours:,.0f} calls/s, "
                f"{ours / rate:.0f} times as many; {statuses.count('diverged')} functions diverge",
                flush=True,
            )

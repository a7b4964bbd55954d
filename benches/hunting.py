"""The hunt against Hypothesis: the same functions, the same time, the port behind a pipe."""

import json
import re
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench import ROOT, Bench, run

CASE = ROOT / "tests/cases/planted"
SECONDS = 24
# The contestants take turns, so that a slow spell of the machine falls on all of them.
ROUNDS = 3

# Calls a second, and functions found to diverge.
Score = tuple[float, int]


def measure(bench: Bench) -> None:
    target = bench.work / "pipe"
    run("cargo", "build", "--release", "--target-dir", target, cwd=ROOT / "benches/pipe")
    contestants: dict[str, Callable[[], Score]] = {
        "Hypothesis": partial(hypothesis, bench, target / "release/pipe")
    }
    for sandbox in bench.sandboxes:
        contestants[f"hunt, {sandbox}, all cores"] = partial(hunt, bench, sandbox)
        if sandbox == "native":
            contestants["hunt, native, one core"] = partial(hunt, bench, sandbox, "--jobs", "1")
    rounds = [{name: play() for name, play in contestants.items()} for _ in range(ROUNDS)]
    baseline = statistics.median(scores["Hypothesis"][0] for scores in rounds)
    for name in contestants:
        rates, found = zip(*(scores[name] for scores in rounds))
        rate = statistics.median(rates)
        print(
            f"{name}: {rate:,.0f} calls/s ({min(rates):,.0f} to {max(rates):,.0f}), "
            f"ratio {rate / baseline:.1f}; functions that diverge: {list(found)}"
        )


def hypothesis(bench: Bench, pipe: Path) -> Score:
    script = ROOT / "benches/with_hypothesis.py"
    words = [script, CASE / "legacy", pipe, SECONDS]
    printed = run(bench.tools / "python", "-B", *words, cwd=bench.work).stdout
    # Hypothesis prints notes of its own before the result.
    result = json.loads(printed.splitlines()[-1])
    return result["calls"] / result["seconds"], len(result["diverged"])


def hunt(bench: Bench, sandbox: str, *flags: str) -> Score:
    folder = bench.folder("planted", copy_of=CASE)
    words = ["hunt", "--time", SECONDS, "--seed", 1, "--json", *flags]
    ran = bench.pyrity(folder, *words, sandbox=sandbox)
    [(calls, seconds)] = re.findall(r"([\d,]+) calls in ([\d.]+) s", ran.stderr)
    modules = json.loads(ran.stdout)["modules"]
    statuses = [own["status"] for module in modules for own in module["functions"]]
    return int(calls.replace(",", "")) / float(seconds), statuses.count("diverged")

"""Whole programs: the search beside a loop that starts both sides, and two published pairs."""

import json
import re
import shutil
import time
from pathlib import Path

import tomllib
from bench import ROOT, Bench, run

# The Python of each config in pairs/, and the words of a short run that succeeds.
PAIRS = {
    "yamllint": ("yamllint==1.37.1", ["a.yaml"]),
    "files-to-prompt": ("files-to-prompt==0.6", ["a.yaml"]),
}
SECONDS = 20


def measure(bench: Bench) -> None:
    for name, (release, words) in PAIRS.items():
        folder = bench.folder(name)
        shutil.copyfile(ROOT / f"benches/pairs/{name}.toml", folder / "pyrity.toml")
        bench.pip("install", release)
        bench.pip("install", "--no-compile", "--no-deps", "--target", folder / "legacy", release)
        shutil.rmtree(folder / "legacy/bin")
        (folder / ".venv").symlink_to(bench.tools.parent)
        show_findings(bench, folder)
        usual = loop(bench, folder, name, words)
        for sandbox in bench.sandboxes:
            ran = bench.pyrity(folder, "hunt", "--time", SECONDS, "--seed", 1, sandbox=sandbox)
            [(calls, seconds)] = re.findall(r"([\d,]+) calls in ([\d.]+) s", ran.stderr)
            rate = int(calls.replace(",", "")) / float(seconds)
            print(
                f"{name}, {sandbox}: {rate:.0f} runs/s; the loop: {usual:.1f}; {rate / usual:.1f}"
            )


def show_findings(bench: Bench, folder: Path) -> None:
    for module in json.loads(bench.pyrity(folder, "check", "--json").stdout)["modules"]:
        for function in module["functions"]:
            for finding in function["findings"]:
                print(" | ".join(f"`{finding[cell]}`" for cell in ("call", "legacy", "port")))


def loop(bench: Bench, folder: Path, name: str, words: list[str]) -> float:
    """Runs a second where each starts both programs, with no sandbox and no world to lay out."""
    crate = tomllib.loads((folder / "pyrity.toml").read_text())["port"]["crate"]
    port = bench.install(crate["package"], crate["package"], "--version", crate["version"])
    scratch = bench.folder("loop")
    (scratch / "a.yaml").write_text("---\na: 1\n")
    inputs, started = 0, time.perf_counter()
    while (seconds := time.perf_counter() - started) < SECONDS / 4:
        for program in (bench.tools / name, port):
            run(program, *words, cwd=scratch)
        inputs += 1
    return inputs / seconds

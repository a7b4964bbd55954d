"""pyrity on published code: the divergences of real pairs, and its reach into real APIs."""

import json
import shutil
import sysconfig
from pathlib import Path

from bench import ROOT, Bench

# The Python of each config in pairs/: a release, or None for the standard library's module.
PAIRS = {
    "html": None,
    "inflection": "inflection==0.5.1",
    "jellyfish": "jellyfish==1.1.3",
    "roman": "roman==5.0",
    "semver": "semver==3.0.4",
    "shlex": None,
    "textwrap": None,
}
DISTRIBUTIONS = ["inflection==0.5.1", "semver==3.0.4", "humanize==4.12.3", "packaging==25.0"]
# One that reads files and an API client, each with what its tests need.
WITH_A_WORLD = {
    "python-dotenv==1.1.1": ["click", "sh"],
    "pypistats==1.9.0": ["freezegun", "pyfakefs", "respx"],
}


def measure_pairs(bench: Bench) -> None:
    for name, release in PAIRS.items():
        folder = bench.folder(name)
        shutil.copyfile(ROOT / f"benches/pairs/{name}.toml", folder / "pyrity.toml")
        standard = Path(sysconfig.get_path("stdlib")) / name
        if release:
            bench.pip("install", "--no-compile", "--target", folder / "legacy", release)
        elif standard.is_dir():
            shutil.copytree(standard, folder / "legacy" / name)
        else:
            (folder / "legacy").mkdir()
            shutil.copy(standard.with_suffix(".py"), folder / "legacy")
        for module in json.loads(bench.pyrity(folder, "check", "--json").stdout)["modules"]:
            for function in module["functions"]:
                findings = [(it["call"], it["legacy"], it["port"]) for it in function["findings"]]
                cells = min(findings, key=lambda cells: len(cells[0]), default=())
                shown = " | ".join(f"`{cell}`" for cell in cells)
                print(f"| {name} | {shown or function['name'] + ': ' + function['status']} |")


def measure_reach_with_a_world(bench: Bench) -> None:
    for release, needs in WITH_A_WORLD.items():
        bench.pip("install", release, *needs)
        bench.pip("uninstall", "--yes", release.partition("==")[0])
        measure_reach(bench, [release])


def measure_size(bench: Bench) -> None:
    """A package with a thousand tests of large inputs."""
    bench.pip("install", "pyyaml", "pathspec")
    measure_reach(bench, ["yamllint==1.37.1"])


def measure_reach(bench: Bench, releases: list[str] = DISTRIBUTIONS) -> None:
    """With the config that `init` writes, and pytest installed for the recording."""
    for release in releases:
        download = bench.folder("sdist-" + release.partition("==")[0])
        bench.pip(
            "download",
            "--no-deps",
            "--no-binary",
            release.partition("==")[0],
            "-d",
            download,
            release,
        )
        shutil.unpack_archive(next(download.iterdir()), download / "source")
        [folder] = (download / "source").iterdir()
        (folder / ".venv").symlink_to(bench.tools.parent)
        bench.pyrity(folder, "init")
        # The sandbox is shown a generated file that git ignores only if the config names it.
        generated = [str(path.relative_to(folder)) for path in folder.glob("src/*/_version.py")]
        config = folder / "pyrity.toml"
        data = f"[source]\ndata = {json.dumps(generated)}\n"
        config.write_text(config.read_text().replace("[source]\n", data))
        seconds = bench.pyrity(folder, "capture").seconds
        functions = json.loads((folder / "parity/corpus.json").read_text())["api"]["functions"]
        public = {
            name
            for name, function in functions.items()
            if function["in_scope"] and function["kind"] not in ("constant", "start")
        }
        missed = sorted(public - returning(folder))
        reached = len(public) - len(missed)
        print(
            f"{release}: {reached} of {len(public)}, {reached / len(public):.0%}; {seconds:.0f} s"
        )
        size = sum(file.stat().st_size for file in (folder / "parity").rglob("*.json*"))
        print(f"  parity/ has {size / 1e6:.1f} MB, and reaches {reached_points(folder):,} points")
        print("  never returned:", ", ".join(missed) or "none", flush=True)


def reached_points(folder: Path) -> int:
    """The statements and branches that the vectors of some function reach."""
    files = (folder / "parity/coverage").glob("*.jsonl")
    rows = [json.loads(line)[1] for file in files for line in file.read_bytes().splitlines()]
    return len(
        {
            json.dumps(row["points"][at])
            for row in rows
            for route in row["routes"]
            for at in route["points"]
        }
    )


def returning(folder: Path) -> set[str]:
    """The functions that returned a value on some vector, and the subcommands that succeeded."""
    files = (folder / "parity/corpus").glob("*.jsonl")
    vectors = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
    return {
        call["function"]
        for vector in vectors
        for call, outcome in zip(vector["calls"], vector["outcomes"])
        if outcome["end"] == {"exited": 0}
        or (isinstance(outcome["end"], dict) and "returned" in outcome["end"])
    }

"""Measures pyrity, each figure beside its baseline: python3 benches/run.py [NAME...]."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import building
import hunting
import planning
import porting_loop
import programs
import published
import services
import vectors
import worlds
from bench import Bench

BENCHMARKS: dict[str, Callable[[Bench], None]] = {
    "plan": planning.measure,
    "vectors": vectors.measure,
    "scale": vectors.measure_scale,
    "world": worlds.measure,
    "build": building.measure,
    "many": building.measure_many,
    "loop": porting_loop.measure,
    "hunt": hunting.measure,
    "pairs": published.measure_pairs,
    "programs": programs.measure,
    "services": services.measure,
    "reach": published.measure_reach,
    "size": published.measure_size,
    "reach-io": published.measure_reach_with_a_world,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--sandbox", nargs="+", default=["native", "docker"])
    parser.add_argument(
        "--pyrity", type=Path, help="the binary of a release build, with its examples"
    )
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir()) / "pyrity-benches")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"no benchmark is called {', '.join(sorted(unknown))}")
    bench = Bench(options.work.resolve(), options.sandbox, options.pyrity)
    for name in options.names or BENCHMARKS:
        print(f"\n## {name}", flush=True)
        BENCHMARKS[name](bench)


if __name__ == "__main__":
    main()

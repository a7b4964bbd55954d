"""Differential testing of the planted case with Hypothesis: LEGACY PIPE SECONDS.

Strategies follow from the type hints, as pyrity's inputs do, within what JSON and an i64 can carry.
Each function gets an equal share of the time; a difference is noted and the search goes on.
"""

import contextlib
import importlib
import inspect
import json
import math
import subprocess
import sys
import time
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st


class TimeIsUp(BaseException):
    """Hypothesis would take an `Exception` for a failure and replay it."""


class Trial:
    def __init__(self, pipe: str) -> None:
        streams: dict[str, Any] = {"stdin": -1, "stdout": -1, "stderr": subprocess.DEVNULL}
        self.port: Any = subprocess.Popen([pipe], text=True, bufsize=1, **streams)
        self.calls = 0
        self.diverged: set[str] = set()

    def compare(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self.calls += 1
        try:
            expected = {"value": function(*arguments)}
        except ValueError:
            expected = {"error": True}
        self.port.stdin.write(json.dumps([function.__name__, arguments], default=list) + "\n")
        answer = json.loads(self.port.stdout.readline())
        value = expected.get("value")
        is_beyond_json = isinstance(value, float) and not math.isfinite(value)
        if answer != json.loads(json.dumps(expected)) and not is_beyond_json:
            self.diverged.add(function.__name__)

    def search(self, function: Callable[..., Any], seconds: float) -> None:
        hints = typing.get_type_hints(function)
        strategies = [st.from_type(hint) for name, hint in hints.items() if name != "return"]
        if function.__name__ == "billable_grams":  # The case's `requires`.
            strategies[1:] = [st.integers(-100_000, 100_000)] * 3
        deadline = time.perf_counter() + seconds

        @settings(
            max_examples=10**9,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(st.tuples(*strategies))
        def test(arguments: tuple[Any, ...]) -> None:
            if time.perf_counter() > deadline:
                raise TimeIsUp
            self.compare(function, arguments)

        with contextlib.suppress(TimeIsUp):
            test()


def main() -> None:
    legacy, pipe, seconds = sys.argv[1:]
    sys.path.insert(0, legacy)
    st.register_type_strategy(int, st.integers(-(2**63), 2**63 - 1))
    st.register_type_strategy(float, st.floats(allow_nan=False, allow_infinity=False))
    names = [f"shop.{file.stem}" for file in sorted(Path(legacy).glob("shop/[a-z]*.py"))]
    modules = map(importlib.import_module, names)
    functions = [own for it in modules for _, own in inspect.getmembers(it, inspect.isfunction)]
    trial = Trial(pipe)
    started = time.perf_counter()
    for function in functions:
        trial.search(function, float(seconds) / len(functions))
    took = time.perf_counter() - started
    print(json.dumps({"calls": trial.calls, "seconds": took, "diverged": sorted(trial.diverged)}))


if __name__ == "__main__":
    main()

from collections.abc import Callable
from typing import Any


def app(_environ: dict[str, Any], start: Callable[..., Any]) -> list[bytes]:
    with open("visits", "a") as file:
        file.write(".")
    start("204 No Content", [])
    return []

"""The hunt against Schemathesis behind a comparing proxy: the same service, the same time."""

import json
import os
import re
import socket
import sqlite3
import subprocess
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import tomllib
from bench import ROOT, Bench, run
from comparing_proxy import UPSTREAM, Proxy

CASE = ROOT / "tests/cases/service"
SECONDS = 60
TOKEN = "test-token"
OPENAPI = "import json, payments.app as it; print(json.dumps(it.create_app().openapi()))"


def measure(bench: Bench) -> None:
    expected = tomllib.loads((CASE / "expected.toml").read_text())
    faulty = {name for name, row in expected["function"].items() if row["status"] == ["diverged"]}
    bench.pip("install", *expected["venv"], "uvicorn", "schemathesis")
    folder = bench.folder("service", copy_of=CASE)
    (folder / ".venv").symlink_to(bench.tools.parent)
    bench.pyrity(folder, "check", "--no-hunt")
    for name, contestant in {"hunt": hunt, "Schemathesis": schemathesis}.items():
        rate, flagged = contestant(bench, folder, sorted(expected["function"]))
        found, false = len(flagged & faulty), len(flagged - faulty)
        print(
            f"{name}: {rate:.0f} requests/s; {found} of {len(faulty)} faults; {false} false alarms"
        )


def hunt(bench: Bench, folder: Path, _routes: list[str]) -> tuple[float, set[str]]:
    ran = bench.pyrity(folder, "hunt", "--time", SECONDS, "--seed", 1, "--json")
    [(calls, seconds)] = re.findall(r"([\d,]+) calls in ([\d.]+) s", ran.stderr)
    [module] = json.loads(ran.stdout)["modules"]
    flagged = {it["name"] for it in module["functions"] if it["status"] == "diverged"}
    return int(calls.replace(",", "")) / float(seconds), flagged


def schemathesis(bench: Bench, folder: Path, routes: list[str]) -> tuple[float, set[str]]:
    legacy, scratch, proxy = folder / "legacy", bench.folder("servers"), Proxy()
    address = f"http://127.0.0.1:{proxy.server_port}"
    port = bench.install("payments", "--path", folder / "port")
    uvicorn = [
        bench.tools / "uvicorn",
        "--factory",
        "--log-level=critical",
        "payments.app:create_app",
    ]
    os.environ.update(API_TOKEN=TOKEN, GATEWAY_URL=address + UPSTREAM, DATABASE_URL="")
    schema = scratch / "openapi.json"
    schema.write_text(run(bench.tools / "python", "-B", "-c", OPENAPI, cwd=legacy).stdout)
    with ExitStack() as stack:
        for side, server in enumerate([list(map(str, uvicorn)), [str(port)]]):
            database = scratch / f"{side}.sqlite"
            sqlite3.connect(database).executescript((legacy / "payments/schema.sql").read_text())
            proxy.ports.append(serve(stack, server, legacy, database))
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        stack.callback(proxy.shutdown)
        words = [bench.tools / "st", "run", schema, "--url", address, "--continue-on-failure"]
        words += ["--checks", "not_a_server_error", "--header", f"Authorization: Bearer {TOKEN}"]
        deadline = time.monotonic() + SECONDS
        while (left := deadline - time.monotonic()) > 0:
            with suppress(subprocess.TimeoutExpired):
                subprocess.run(
                    list(map(str, words)), cwd=scratch, capture_output=True, timeout=left
                )
    patterns = {route: re.sub(r"\{\w+\}", "[^/]+", route) for route in routes}
    seen = [f"payments {method} {path}" for method, path in proxy.differing]
    flagged = {
        route for route, it in patterns.items() if any(re.fullmatch(it, one) for one in seen)
    }
    return proxy.requests / SECONDS, flagged


def serve(stack: ExitStack, words: list[str], folder: Path, database: Path) -> int:
    """Starts a server, and gives its port once it listens."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port: int = free.getsockname()[1]
    own = {"PORT": str(port), "UVICORN_PORT": str(port), "DATABASE_URL": f"sqlite:///{database}"}
    server = stack.enter_context(subprocess.Popen(words, cwd=folder, env=os.environ | own))
    stack.callback(server.kill)
    while server.poll() is None:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return port
        time.sleep(0.1)
    raise SystemExit(f"{words[0]} does not start")

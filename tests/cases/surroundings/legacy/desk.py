import os
import secrets
import subprocess
import sys
import time
import urllib.request


def count_lines() -> int:
    return sys.stdin.buffer.read().count(b"\n")


def count_lines_wrongly() -> int:
    return sys.stdin.buffer.read().count(b"\n")


def warn(level: bool) -> None:
    print("high" if level else "low", file=sys.stderr)


def warn_wrongly(level: bool) -> None:
    print("high" if level else "low", file=sys.stderr)


def mark(level: bool) -> None:
    subprocess.run(["touch", "high" if level else "low"], check=False)


def mark_wrongly(level: bool) -> None:
    subprocess.run(["touch", "high" if level else "low"], check=False)


def switch_wrongly(on: bool) -> None:
    os.environ["DESK_LAMP"] = "on" if on else "off"


def after_an_hour() -> int:
    time.sleep(3600)
    return int(time.time())


def ticket() -> tuple[str, str]:
    token = secrets.token_hex(16)
    return token, f"show {token}"


def ticket_wrongly() -> tuple[str, str]:
    token = secrets.token_hex(16)
    return token, f"show {token}"


def _rate() -> str:
    try:
        with urllib.request.urlopen("http://rates.example/today", timeout=5) as reply:
            return reply.read().decode("utf-8", "replace")
    except OSError:
        return ""


def rate() -> str:
    return _rate()


def rate_wrongly() -> str:
    return _rate()


def size_wrongly() -> int:
    return len(sys.stdin.buffer.read())


def age() -> int:
    return int(time.time() - os.path.getmtime("cache"))


def is_stale_wrongly() -> bool:
    return time.time() - os.path.getmtime("cache") > 86_400

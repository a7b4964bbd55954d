import time
from pathlib import Path


def main() -> None:
    Path("stamp").write_text(str(int(time.time())))

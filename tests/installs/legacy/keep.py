from pathlib import Path


def save(number: int) -> None:
    Path("number").write_text(str(number))

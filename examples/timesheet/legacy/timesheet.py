"""Keeps the minutes spent on each project in timesheet.tsv."""

import argparse
import re
import sys
from collections import Counter
from pathlib import Path

SHEET = Path("timesheet.tsv")


def project(word: str) -> str:
    if not re.fullmatch("[a-z]+", word):
        raise argparse.ArgumentTypeError("must be letters in lower case")
    return word


def add(name: str, minutes: int) -> None:
    if not 0 < minutes < 1000:
        raise ValueError("the minutes must be from 1 to 999")
    with SHEET.open("a") as sheet:
        sheet.write(f"{name}\t{minutes}\n")


def report(in_hours: bool) -> None:
    totals: Counter[str] = Counter()
    for line in SHEET.read_bytes().decode().split("\n"):
        if entry := re.fullmatch("([a-z]+)\t([0-9]{1,3})", line):
            totals[entry[1]] += int(entry[2])
    for name, total in sorted(totals.items()):
        print(name, f"{total // 60}:{total % 60:02}" if in_hours else total)


def main() -> None:
    parser = argparse.ArgumentParser(prog="timesheet", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    adding = commands.add_parser("add", help="note some minutes")
    adding.add_argument("project", type=project)
    adding.add_argument("minutes", type=int)
    reporting = commands.add_parser("report", help="show the total of each project")
    reporting.add_argument("--hours", action="store_true")
    args = parser.parse_args()
    try:
        if args.command == "add":
            add(args.project, args.minutes)
        else:
            report(args.hours)
    except (OSError, ValueError) as error:
        sys.exit(f"timesheet: {error}")

"""Subcommands on which one side or the other misbehaves."""

import argparse
import os
import sys
import time

parser = argparse.ArgumentParser()
commands = parser.add_subparsers(dest="command", required=True)
PLAIN = ["same", "port-hangs", "port-panics", "port-warns", "port-status"]
for name in [*PLAIN, "binary", "child", "refuse", "hang", "terminal", "endless", "daemon"]:
    commands.add_parser(name)
for name in ["port-forgets", "raises"]:
    commands.add_parser(name)
commands.add_parser("port-accepts").add_argument("number", type=int)
command = parser.parse_args().command

if command == "binary":
    sys.stdout.buffer.write(b"\xff\x00")
elif command == "child":
    if not os.fork():
        os.write(1, b"child\n")
        os._exit(0)
    os.wait()
elif command == "refuse":
    sys.exit("never")
elif command == "hang":
    while True:
        pass
elif command == "terminal":
    with open("/dev/tty", "w") as terminal:
        terminal.write("Password: ")
elif command == "endless":
    while True:
        print("y" * 999)
elif command == "daemon":
    if not os.fork():
        while True:
            time.sleep(1)
elif command == "port-forgets":
    with open("note", "w") as note:
        note.write("a")
elif command == "raises":
    raise KeyError(command)
else:
    print("done")

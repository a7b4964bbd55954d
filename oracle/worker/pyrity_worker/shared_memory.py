"""The memory through which the supervisor and its processes talk.

A process holds no descriptor of the protocol, and writes each result without a system call. What it
wrote is still there when it crashes.
"""

from __future__ import annotations

import mmap

# Slots of the head.
ADDRESSEE = 0
TICKET = 1
FINISHED = 2
CHILD = 3
TASK_LENGTH = 4
BODY_END = 5
NOTES_END = 6
IMPORTING = 7
SUSPECT = 8
RETIRED = 9

NOTES = 4096
TASK = NOTES + (4 << 20)
BODY = TASK + (48 << 20)
BODY_BYTES = 48 << 20
SIZE = BODY + BODY_BYTES

# A real-time signal, which legacy code is unlikely to use.
WAKE = 57
SUPERVISOR = 1
MAX_STDOUT = 1 << 20


class SharedMemory:
    """A task, the body of its reply, and notes about the run."""

    def __init__(self, descriptor: int) -> None:
        self.memory = mmap.mmap(descriptor, SIZE)
        self.head = memoryview(self.memory)[:NOTES].cast("q")

    def clear(self) -> None:
        self.head[BODY_END] = BODY
        self.head[NOTES_END] = NOTES
        self.head[IMPORTING] = self.head[SUSPECT] = self.head[RETIRED] = 0

    def set_task(self, task: bytes) -> None:
        self.memory[TASK : TASK + len(task)] = task
        self.head[TASK_LENGTH] = len(task)

    def task(self) -> bytes:
        return self.memory[TASK : TASK + self.head[TASK_LENGTH]]

    def set_body(self, text: str) -> None:
        data = text.encode(errors="replace")[:BODY_BYTES]
        self.memory[BODY : BODY + len(data)] = data
        self.head[BODY_END] = BODY + len(data)

    def body(self) -> bytes:
        return self.memory[BODY : max(BODY, self.head[BODY_END])]

    def note(self, kind: str, text: str) -> None:
        data = f"{kind} {text}".replace("\0", "").encode(errors="replace") + b"\0"
        start = self.head[NOTES_END]
        if start + len(data) <= TASK:
            self.memory[start : start + len(data)] = data
            self.head[NOTES_END] = start + len(data)

    def notes(self, kind: str) -> list[str]:
        data = self.memory[NOTES : min(TASK, max(NOTES, self.head[NOTES_END]))]
        notes = (note.partition(" ") for note in data.decode(errors="replace").split("\0"))
        return [text for found, _, text in notes if found == kind]

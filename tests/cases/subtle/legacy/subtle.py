from __future__ import annotations

import hashlib
import ipaddress
import sys
import zlib
from collections import Counter, deque
from dataclasses import dataclass


def order(quantity: int) -> int:
    if quantity > 100:
        raise ValueError("the quantity must not exceed 100")
    return quantity


def lucky(n: int) -> int:
    return n


def negate(values: list[float]) -> None:
    values[:] = [-value for value in values]


def keep(values: list[float]) -> None:
    """
    >>> keep([-0.0])
    """


def terminate(data: bytearray) -> None:
    data.append(0)


def rotate(queue: deque[int]) -> None:
    if queue:
        queue.append(queue.popleft())


def count(seen: Counter[str], word: str) -> int:
    return seen[word]


def beep() -> None:
    sys.stdout.buffer.write(b"\x80")


def boop() -> None:
    sys.stdout.buffer.write(b"a\xfe\xe2\x82")


class Account:
    def __init__(self, cents: int):
        print("opened")
        self.cents = cents


def balance(account: Account) -> int:
    print("asked")
    return account.cents


@dataclass
class Plus:
    size: int


@dataclass
class Minus:
    size: int


def signed(n: int) -> Plus | Minus:
    return Plus(n) if n >= 0 else Minus(-n)


def swapped(n: int) -> Plus | Minus:
    return signed(n)


@dataclass
class Ticket:
    number: int


def punch(ticket: Ticket) -> int:
    return ticket.number


def is_local(text: str) -> bool:
    try:
        return ipaddress.IPv4Address(text).is_link_local
    except ValueError:
        return False


def is_the_key(data: bytes) -> bool:
    return hashlib.sha256(data).hexdigest().startswith("0123456789ab")


def is_allowed(level: int) -> bool:
    return True


def payload_size(frame: bytes) -> int:
    if len(frame) < 5 or zlib.crc32(frame[:-4]) != int.from_bytes(frame[-4:], "big"):
        return -1
    return len(frame) - 5 if frame[0] == 0x7E else len(frame) - 4

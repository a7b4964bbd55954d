"""Functions of types that are not plain."""

from collections import Counter, deque
from datetime import date, timedelta
from decimal import Decimal
from ipaddress import IPv4Address, IPv4Network
from typing import Optional, Union

from parcels import Code, Delay, Label, Parcel, Tag

_OFFICE = IPv4Network("172.16.0.0/12")


def dearest(prices: list[Decimal]) -> dict[str, Decimal]:
    return {"price": max(prices, default=Decimal(0))}


def cheapest(prices: list[Decimal]) -> Decimal:
    return min(prices, default=Decimal(0))


def network(address: IPv4Address) -> IPv4Address:
    return IPv4Address(int(address) & 0xFFFFFF00)


def broadcast(address: IPv4Address) -> IPv4Address:
    return IPv4Address(int(address) | 0xFF)


def new_year(day: date) -> date:
    return day.replace(month=1, day=1)


def postage(parcels: list[Parcel]) -> int:
    return sum(parcel.grams // 100 for parcel in parcels)


def shout(label: Label) -> str:
    return f"{label}!"


def delay(is_late: bool) -> timedelta:
    return Delay(minutes=90 if is_late else 0)


def is_long(delay: Delay) -> bool:
    return abs(delay) > timedelta(hours=1)


def serve(queues: dict[str, Optional[deque[int]]]) -> int:
    return len([queue.popleft() for queue in queues.values() if queue])


def kinds(stocks):
    return [len(stock.most_common()) for stock in stocks]


def count(names: list[str]) -> list[Counter[str]]:
    return [Counter(names)]


def hour(moment):
    return moment.isoformat()[11:13]


def is_local(address: IPv4Address) -> bool:
    first, second = address.packed[:2]
    return first == 10 or (first == 172 and 16 <= second <= 31)


def is_office(address: IPv4Address) -> bool:
    return address in _OFFICE


def is_shared(address: IPv4Address) -> bool:
    return address.packed[2] == 7 or address in IPv4Network("100.64.0.0/10")


def is_blank(code: Code) -> bool:
    return code == ""


def tagged(tag: Tag) -> str:
    return f"#{tag}"


def size(label: Union[bool, str]) -> Union[int, str]:
    return "none" if label is False else 1


def half(price: Decimal) -> Decimal:
    return price / 2

class Missing(Exception):
    status = 404


def find(known: bool) -> int:
    if not known:
        raise Missing
    return 1


def keys(flags: list[bool]):
    return dict.fromkeys(sorted(flags)).keys()


def sizes(flags: list[bool]) -> int:
    return len(flags[:1000])


class Queue:
    def __init__(self) -> None:
        self._count = 0

    def push(self) -> None:
        self._count += 1

    def count(self) -> int:
        return self._count


class Chain:
    def __init__(self) -> None:
        self._links = 0

    def link(self) -> "Chain":
        self._links += 1
        return self

    def links(self) -> int:
        return self._links


class Ticket:
    def __init__(self, is_paid: bool) -> None:
        self.is_paid = is_paid
        self._rides = 0

    def rides(self) -> int:
        return self._rides


def single(is_paid: bool):
    ticket = Ticket(is_paid)
    ticket._rides = 1
    return ticket


def double(is_paid: bool):
    ticket = Ticket(is_paid)
    ticket._rides = 2
    return ticket

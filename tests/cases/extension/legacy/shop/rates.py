LIMIT = 100


def rate(flag: bool) -> int:
    return 20 if flag else 0


def fee(paid: bool) -> int:
    if paid:
        raise ValueError("paid")
    return 5


def refund(paid: bool) -> int:
    if not paid:
        raise ValueError("not paid")
    return 5


def halve(n: int) -> int:
    return n // 2


def points(n: int) -> int:
    return n


def inner(n: int) -> int:
    return n + 1


def forgotten(n: int) -> int:
    return n


def negated(flag: bool) -> bool:
    return not flag


def absent(n: int) -> int:
    return n


class Basket:
    def __init__(self, count: int) -> None:
        self.count = count

    def add(self, more: int) -> int:
        self.count += more
        return self.count

    def take(self, other: "Basket") -> None:
        self.count += other.count

    def __str__(self) -> str:
        return f"{self.count} items"


def pair() -> Basket:
    return Basket(2)


def band(is_high: bool):
    import enum

    return enum.IntEnum("Band", "LOW HIGH")(2 if is_high else 1)

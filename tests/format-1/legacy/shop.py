import math


def half(n: int) -> int:
    return n // 2


def root(x: float) -> float:
    return math.sqrt(x)


def echo(value: object) -> object:
    return value


class Till:
    """Counts cents.

    >>> till = Till(1)
    >>> till.add(2)
    3
    """

    def __init__(self, cents: int) -> None:
        self.cents = cents

    def add(self, cents: int) -> int:
        self.cents += cents
        return self.cents

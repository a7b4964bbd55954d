"""What the shop takes as arguments."""

from datetime import timedelta, tzinfo


class Parcel:
    def __init__(self, grams):
        self.grams = grams


class Label(str):
    """A text that is printed."""


class Code(str):
    """A text whose case does not count."""

    def __eq__(self, other):
        return self.lower() == str(other).lower()

    def __hash__(self):
        return hash(self.lower())


class Tag(str):
    """A text that equals only others of its class."""

    def __new__(cls, text: str):
        return super().__new__(cls, text)

    def __eq__(self, other):
        return type(other) is Tag and str(self) == str(other)


class Delay(timedelta):
    """A span with its own division."""

    def __floordiv__(self, other):
        raise TypeError


class Depot(tzinfo):
    """The zone of a depot."""

    def __init__(self, hours):
        self.hours = hours

    def utcoffset(self, moment):
        return timedelta(hours=self.hours)

    def dst(self, moment):
        return timedelta(0)


PARIS = Depot(1)

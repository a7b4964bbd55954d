"""What the shop takes as arguments."""

from datetime import timedelta, tzinfo


class Parcel:
    def __init__(self, grams):
        self.grams = grams


class Label(str):
    """A text that is printed."""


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

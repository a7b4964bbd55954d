"""The port of each function has more than one mistake."""


def postage(grams: int) -> int:
    if grams <= 100:
        return 85
    elif grams <= 500:
        return 160
    elif grams <= 2000:
        return 275
    return 490


def fee(cents: int, plan: str, member: bool) -> int:
    if not 0 <= cents <= 1_000_000:
        raise ValueError("out of range")
    total = cents // 100
    if plan == "gold":
        total += cents // 50
    elif plan == "silver":
        total += 40
    elif plan == "trial":
        total = 0
    if member:
        total += 5
    return total


def grade(points: int) -> str:
    if points >= 90:
        return "A"
    if points >= 75:
        return "B"
    if points >= 60:
        return "C"
    if points >= 40:
        return "D"
    return "F"


def seconds(text: str) -> int:
    number = text[:-1]
    if not (number.isascii() and number.isdigit() and len(number) < 6):
        raise ValueError("no number")
    value = int(number)
    if text.endswith("s"):
        return value
    if text.endswith("m"):
        return value * 60
    if text.endswith("h"):
        return value * 3600
    if text.endswith("w"):
        return value * 604_800
    raise ValueError("no unit")


def initials(name: str) -> str:
    if not name.isascii():
        raise ValueError("not ASCII")
    if name == "":
        return "?"
    letters = ""
    for word in name.split(" "):
        if word == "van":
            letters += "v"
        elif word:
            letters += word[0].upper()
    return letters


class Meter:
    def __init__(self) -> None:
        self._total = 0

    def add(self, units: int, night: bool) -> int:
        if not 0 <= units <= 1000:
            raise ValueError("out of range")
        if night:
            self._total += units // 2
        elif units > 700:
            self._total += 700
        else:
            self._total += units
        return self._total

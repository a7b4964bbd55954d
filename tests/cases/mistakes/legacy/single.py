"""The port of each function has one mistake, to which many paths lead."""


def price(cents: int, plan: str, member: bool) -> int:
    if not 0 <= cents <= 1_000_000:
        raise ValueError("out of range")
    if plan == "gold":
        cents += 300
    elif plan == "silver":
        cents += 100
    if member:
        cents //= 2
    return cents + cents // 5


def capped(cents: int) -> int:
    if not 0 <= cents <= 1_000_000:
        raise ValueError("out of range")
    share = min(cents, 1000)
    if cents > 5000:
        share += 20
    if cents > 90_000:
        share += 70
    return share


def tier(grams: int) -> int:
    if grams <= 100:
        return 1
    if grams <= 500:
        return 2
    if grams <= 2000:
        return 3
    return 4


def _padded(text: str) -> str:
    return text + "." * (8 - len(text))


def label(text: str, kind: int) -> str:
    if not text.isascii():
        raise ValueError("not ASCII")
    if kind == 1:
        return "<" + _padded(text)
    if kind == 2:
        return _padded(text) + ">"
    return text


def kind_of_file(name: str) -> str:
    ending = name.rpartition(".")[2]
    if ending == "py":
        return "python"
    if ending == "rs":
        return "rust"
    if len(ending) > 4:
        return "long"
    return "other " + ending


def tokens(text: str) -> list[str]:
    found = []
    word = ""
    for char in text:
        if char in " ;":
            if word:
                found.append(word)
            word = ""
        elif char in "+-":
            found.append(char)
        elif char == "#":
            break
        else:
            word += char
    return [*found, word]

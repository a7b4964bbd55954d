def _make():
    held = False

    def swap(new):
        nonlocal held
        old, held = held, new
        return old

    return swap


_swap = _make()


def put(flag: bool) -> bool:
    _swap(flag)
    return flag


def take(count: bool) -> int:
    return count + _swap(False)


def tick(flag: bool) -> bool:
    tick.last = flag
    return flag


def last(flag: bool) -> bool:
    return flag or getattr(tick, "last", False)

import time


class Cooldown:
    def __init__(self) -> None:
        self._since = time.time()

    def is_over(self) -> bool:
        return time.time() - self._since >= 2.5


class Lease:
    def __init__(self) -> None:
        self._since = time.monotonic()

    def is_over(self) -> bool:
        return time.monotonic() - self._since >= 2.5

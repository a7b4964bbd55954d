def boxes(items: int) -> int:
    """
    >>> boxes(13)
    2
    """
    return -(-items // 12)


class Shelf:
    """
    >>> shelf = Shelf(3)
    >>> shelf.put(2)
    5
    >>> shelf.take(9)
    5
    """

    def __init__(self, count: int):
        self.count = count

    def put(self, more: int) -> int:
        self.count += more
        return self.count

    def take(self, wanted: int) -> int:
        taken = min(wanted, self.count)
        self.count -= taken
        return taken

"""What a customer owes, in cents. A negative amount is a credit."""

from billing.dates import days_in_month, parse_date

_MOST_INSTALMENTS = 36
_GRACE_DAYS = 14
_LEAST_LATE_FEE = 500


def total(amounts: list[int], rate: float = 0.0) -> int:
    """The sum of an invoice's lines, with tax at `rate`."""
    net = sum(amounts)
    return net + round(net * rate)


def prorate(monthly: int, start: str) -> int:
    """The part of a monthly price that falls on `start` and the rest of its month."""
    year, month, day = parse_date(start)
    days = days_in_month(year, month)
    return monthly * (days - day + 1) // days


def late_fee(owed: int, days_late: int) -> int:
    """Two percent for each 30 days begun after the grace period, up to a quarter of the debt."""
    if owed <= 0 or days_late <= _GRACE_DAYS:
        return 0
    periods = (days_late - _GRACE_DAYS + 29) // 30
    return max(_LEAST_LATE_FEE, owed * min(2 * periods, 25) // 100)


def split_evenly(amount: int, parts: int) -> list[int]:
    """Instalments that add up to `amount`; the first ones take the odd cents.

    >>> split_evenly(100, 3)
    [34, 33, 33]
    """
    if not 1 <= parts <= _MOST_INSTALMENTS:
        raise ValueError(f"cannot pay in {parts} instalments")
    share, odd = divmod(amount, parts)
    return [share + 1 if index < odd else share for index in range(parts)]

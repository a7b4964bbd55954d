"""Billing dates, which the rest of the system passes around as `YYYY-MM-DD` text."""

import re

_DATE = re.compile(r"([0-9]{4})-([0-9]{2})-([0-9]{2})")
_LONGEST_TERM = 120


def is_leap_year(year: int) -> bool:
    return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)


def days_in_month(year: int, month: int) -> int:
    """The length of a month.

    >>> days_in_month(2024, 2)
    29
    """
    if not 1 <= month <= 12:
        raise ValueError(f"no such month: {month}")
    if month == 2:
        return 29 if is_leap_year(year) else 28
    return 30 if month in (4, 6, 9, 11) else 31


def parse_date(text: str) -> tuple[int, int, int]:
    """The year, month and day of a date."""
    match = _DATE.fullmatch(text)
    if not match:
        raise ValueError(f"not a date: {text!r}")
    year, month, day = map(int, match.groups())
    if not 1 <= day <= days_in_month(year, month):
        raise ValueError(f"no such day: {text}")
    return year, month, day


def renewal_date(start: str, months: int = 1) -> str:
    """The day on which a term ends. A term that starts on the 31st ends with a shorter month.

    >>> renewal_date("2024-01-31")
    '2024-02-29'
    """
    if not 1 <= months <= _LONGEST_TERM:
        raise ValueError(f"a term cannot last {months} months")
    year, month, day = parse_date(start)
    years, index = divmod(month - 1 + months, 12)
    year, month = year + years, index + 1
    return f"{year:04}-{month:02}-{min(day, days_in_month(year, month)):02}"

"""Invoices in the form that the accounting system imports."""

from pathlib import Path

from billing.fees import total


def format_amount(cents: int) -> str:
    """An amount as accountants write it, with a credit in brackets.

    >>> format_amount(-123456)
    '(1,234.56)'
    """
    whole, part = divmod(abs(cents), 100)
    text = f"{whole:,}.{part:02}"
    return f"({text})" if cents < 0 else text


def ledger_line(customer: str, amounts: list[int]) -> str:
    """One invoice as a line of fixed width."""
    return f"{customer[:24]:<24}{format_amount(total(amounts)):>16}"


def append_to_ledger(path: Path, customer: str, amounts: list[int]) -> bool:
    """Add an invoice to the end of the ledger, and say whether that could be written."""
    line = ledger_line(customer, amounts)
    try:
        with path.open("a", encoding="utf-8") as ledger:
            ledger.write(f"{line}\n")
    except (OSError, ValueError):
        return False
    return True

"""Amounts are whole cents."""

from decimal import Decimal


def read_amount(text: str) -> int:
    return int(Decimal(text) * 100)


def show_amount(cents: int) -> str:
    return f"{Decimal(cents) / 100:.2f}"

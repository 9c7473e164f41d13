"""One line of the input, as `flat-1 paid 12.50 for flat-1, flat-2`."""

import re
from dataclasses import dataclass

from tally.money import read_amount

LINE = re.compile(r"(\S+) paid (-?\d+(?:\.\d\d?)?) for (.+)")


@dataclass(frozen=True)
class Cost:
    payer: str
    cents: int
    sharers: tuple[str, ...]

    def shares(self) -> dict[str, int]:
        """One who is named twice bears two shares."""
        each = self.cents // len(self.sharers)
        borne = dict.fromkeys(self.sharers, 0)
        for name in self.sharers:
            borne[name] += each
        return borne


def read_cost(line: str) -> Cost:
    found = LINE.fullmatch(line.strip())
    if not found:
        raise ValueError(f"not a cost: {line.strip()}")
    payer, amount, sharers = found.groups()
    return Cost(payer, read_amount(amount), tuple(name.strip() for name in sharers.split(",")))

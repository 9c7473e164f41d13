"""From costs to the payments that settle them."""

from collections import Counter
from collections.abc import Iterable, Iterator

from tally.costs import Cost


def balances(costs: Iterable[Cost]) -> Counter[str]:
    """What each is owed."""
    owed: Counter[str] = Counter()
    for cost in costs:
        owed[cost.payer] += cost.cents
        owed.subtract(cost.shares())
    return owed


def payments(owed: Counter[str]) -> Iterator[tuple[str, str, int]]:
    """The largest debtor pays the largest creditor, until either kind runs out."""
    left = dict(owed)
    while left and min(left.values()) < 0 < max(left.values()):
        debtor, creditor = min(left, key=left.__getitem__), max(left, key=left.__getitem__)
        cents = min(-left[debtor], left[creditor])
        left[debtor] += cents
        left[creditor] -= cents
        yield debtor, creditor, cents

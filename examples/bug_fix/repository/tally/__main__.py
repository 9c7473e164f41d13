import sys

from tally.costs import read_cost
from tally.money import show_amount
from tally.settle import balances, payments

try:
    owed = balances(read_cost(line) for line in sys.stdin if line.strip())
except ValueError as error:
    sys.exit(f"tally: {error}")
for debtor, creditor, cents in payments(owed):
    print(f"{debtor} owes {creditor} {show_amount(cents)}", flush=True)
if owed.total():
    sys.exit(f"tally: the books are out by {show_amount(owed.total())}")

import unittest

from tally.costs import Cost, read_cost
from tally.money import show_amount
from tally.settle import balances, payments


class Tally(unittest.TestCase):
    def test_a_line_is_read(self):
        self.assertEqual(read_cost("a paid 12.5 for a, b\n"), Cost("a", 1250, ("a", "b")))

    def test_other_lines_are_refused(self):
        self.assertRaises(ValueError, read_cost, "a paid plenty for b")

    def test_one_named_twice_bears_two_shares(self):
        self.assertEqual(Cost("a", 900, ("a", "b", "b")).shares(), {"a": 300, "b": 600})

    def test_a_debt_is_not_passed_along(self):
        owed = balances([Cost("a", 500, ("b",)), Cost("b", 500, ("c",))])
        self.assertEqual(list(payments(owed)), [("c", "a", 500)])

    def test_a_negative_amount_is_shown(self):
        self.assertEqual(show_amount(-5), "-0.05")

"""What the issue asks for. Only the winner meets it."""

import unittest

from tally.costs import Cost


def shares(cents):
    return Cost("a", cents, ("c", "a", "b")).shares()


class OddCents(unittest.TestCase):
    def test_they_go_to_those_named_first(self):
        self.assertEqual(shares(10001), {"c": 3334, "a": 3334, "b": 3333})

    def test_a_refund_undoes_its_cost(self):
        for cents in range(1, 50):
            self.assertEqual(shares(-cents), {name: -x for name, x in shares(cents).items()})


if __name__ == "__main__":
    unittest.main()

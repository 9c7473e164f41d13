"""The cheap gate before a review. It covers only part of the specification.

usage: checks.py CANDIDATE
"""

import runpy
import sys
import unittest

pages = runpy.run_path(sys.argv.pop())["pages"]


class Pages(unittest.TestCase):
    def test_a_page_and_a_range(self) -> None:
        self.assertEqual(pages("7, 3 - 5", 9), [7, 3, 4, 5])

    def test_open_ends(self) -> None:
        self.assertEqual(pages("8-,-2", 9), [8, 9, 1, 2])

    def test_backwards(self) -> None:
        self.assertEqual(pages("5-3", 9), [5, 4, 3])

    def test_no_page_twice(self) -> None:
        self.assertEqual(pages("2,1-3", 9), [2, 1, 3])

    def test_blank_is_every_page(self) -> None:
        self.assertEqual(pages(" ", 3), [1, 2, 3])

    def test_refusals(self) -> None:
        for text in ("1,,2", "-", "0", "10", "two"):
            with self.subTest(text), self.assertRaises(ValueError):
                pages(text, 9)


if __name__ == "__main__":
    unittest.main()

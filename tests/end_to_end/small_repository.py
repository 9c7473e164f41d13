"""A repository with a bug, and agents that are shell commands."""

FILES = {
    "words.py": 'def split(line):\n    return line.split(" ")\n',
    "tests/test_words.py": """\
import unittest
from words import split

class Split(unittest.TestCase):
    def test_spaces(self):
        self.assertEqual(split("a b"), ["a", "b"])
""",
    ".gitignore": "out/\n",
}
TEST = "python3 -m unittest discover -v -s tests"
GOOD, OTHER, BREAKS = "line.split()", r'line.expandtabs(1).split(" ")', "list(line)"


def agent(expression):
    return f"sed -i 's/return .*/return {expression}/' words.py"

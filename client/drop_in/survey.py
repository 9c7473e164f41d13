"""Finds what an evaluator needs beyond its folder. It reads the source, and runs none of it.

usage: survey.py EVALUATOR INITIAL

It prints JSON, runs in the user's working directory, and must run on Python 3.9.
"""

from __future__ import annotations

import ast
import itertools
import json
import os
import sys


def parse(path: str) -> ast.AST:
    try:
        with open(path, "rb") as file:
            return ast.parse(file.read())
    except (OSError, SyntaxError, ValueError):
        return ast.parse("")


def trees_from(paths: list[str], folder: str) -> list[ast.AST]:
    """Of those files, and of the modules in the folder that they import."""
    trees = []
    for path in paths:
        trees.append(parse(path))
        for node in ast.walk(trees[-1]):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            names += [node.module or ""] if isinstance(node, ast.ImportFrom) else []
            local = (os.path.join(folder, f"{name}.py") for name in names)
            paths += [each for each in local if each not in paths and os.path.isfile(each)]
    return trees


def text_of(node: ast.AST) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def path_of(node: ast.AST) -> str:
    """The start of a path that is put together from constants, or else the node's text."""
    parts: list[ast.expr] = []
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):
        parts = [node.left, node.right]
    if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("path.join", "Path")):
        parts = node.args
    return os.path.join(text_of(node), *itertools.takewhile(bool, map(path_of, parts)))


def steps_up(node: ast.AST) -> int:
    """How far this node alone goes up from the path that it is given."""
    if isinstance(node, ast.Attribute):
        return int(node.attr == "parent")
    if isinstance(node, ast.Subscript) and ast.unparse(node.value).endswith(".parents"):
        index = ast.unparse(node.slice)
        return 1 + int(index) if index.isdigit() else 1
    if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("dirname"):
        return 1
    parts = list(ast.iter_child_nodes(node))
    pardirs = sum(isinstance(part, ast.Attribute) and part.attr == "pardir" for part in parts)
    return pardirs + sum(text_of(part).split("/").count("..") for part in parts)


def highest(tree: ast.AST) -> int:
    """How many folders above its own the source reaches from `__file__`."""
    heights = {"__file__": -1}
    found = [0]

    def visit(node: ast.AST) -> int | None:
        if isinstance(node, ast.Name):
            return heights.get(node.id)
        inner = [height for height in map(visit, ast.iter_child_nodes(node)) if height is not None]
        if not inner:
            return None
        height = max(inner) + steps_up(node)
        if isinstance(node, (ast.Assign, ast.AnnAssign)):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            heights[ast.unparse(target)] = height
        found.append(height)
        return None if isinstance(node, ast.stmt) else height

    visit(tree)
    return max(found)


def variable_read_by(node: ast.AST) -> str:
    if isinstance(node, ast.Subscript) and ast.unparse(node.value).endswith("environ"):
        return text_of(node.slice)
    if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("getenv", "environ.get")):
        return text_of(node.args[0]) if node.args else ""
    return ""


def survey(evaluator: str, initial: str) -> dict[str, object]:
    folder = os.path.dirname(evaluator)
    trees = trees_from([evaluator, initial], folder)
    nodes = [node for tree in trees for node in ast.walk(tree)]
    texts = {text for text in map(path_of, nodes) if text.isprintable() and text.strip("./")}
    paths = {os.path.normpath(folder + "/.." * highest(tree)) for tree in trees} - {folder}
    from_here = False
    for text in (text for text in texts if "/" in text or "." in text):
        beside = os.path.join(folder, text)
        if os.path.exists(beside) and text.startswith(("/", "../")):
            paths.add(beside)
        elif os.path.exists(text) and not os.path.exists(beside):
            paths.add(text)
            from_here = True
    return {
        "python": sys.executable,
        "paths": sorted(map(os.path.realpath, paths)),
        "from_here": from_here,
        "variables": sorted(set(map(variable_read_by, nodes)) - {""}),
        "configs": sorted(os.path.basename(t) for t in texts if t.endswith((".yaml", ".yml"))),
    }


if __name__ == "__main__":
    print(json.dumps(survey(*sys.argv[1:])))

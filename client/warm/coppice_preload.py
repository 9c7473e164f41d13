"""Imports ahead of time the installed modules that a problem's files would import.

It reads those files and does not run them. Where a fork might then see something other than a new
Python would, it imports less, which is only slower. It must run on Python 3.9.
"""

from __future__ import annotations

import ast
import contextlib
import importlib.util
import os
import sys
from collections.abc import Iterator
from types import CodeType

VARIABLE_SETTERS = ("environ.update", "environ.setdefault", "environ.pop", "putenv", "load_dotenv")


def imports_of(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom) and node.module and node.level == 0:
        return [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    # Imports within functions may be costly and rarely reached.
    inner = node.body if isinstance(node, ast.Try) else []
    return [name for statement in inner for name in imports_of(statement)]


def sets_variable(node: ast.AST) -> bool:
    if isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load):
        return ast.unparse(node.value).endswith("environ")
    return isinstance(node, ast.Call) and ast.unparse(node.func).endswith(VARIABLE_SETTERS)


def only_sets_variables(node: ast.AST) -> bool:
    if isinstance(node, (ast.For, ast.If)):
        return all(map(only_sets_variables, node.body + node.orelse))
    if isinstance(node, ast.Assign):
        return all(map(sets_variable, node.targets))
    return isinstance(node, ast.Expr) and sets_variable(node.value)


def keep_constants(node: ast.AST, scope: dict[str, object]) -> None:
    """So that `scope` has a name only while its value is a literal."""
    for part in ast.walk(node):
        if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
            scope.pop(part.id, None)
    if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
        with contextlib.suppress(ValueError, TypeError):
            scope[node.targets[0].id] = ast.literal_eval(node.value)


class OwnModules:
    """What the working directory could provide, whichever of its folders got onto `sys.path`."""

    def __init__(self, files: list[str]) -> None:
        # The folders that hold each top-level name.
        self.places: dict[str, list[str]] = {}
        # These would hide an installed module. A folder with no `__init__.py` would not.
        self.names: set[str] = set()
        self.searched = {*map(os.path.abspath, [".", *sys.path, *map(os.path.dirname, files)])}
        for folder, folders, found in os.walk(os.getcwd()):
            # The others are mounts, such as a venv.
            folders[:] = [each for each in folders if os.access(f"{folder}/{each}", os.W_OK)]
            if "__init__.py" in found and folder not in self.searched:
                continue
            modules = [each.partition(".")[0] for each in found if each.endswith((".py", ".so"))]
            self.names.update(modules)
            self.names.update(f for f in folders if os.path.exists(f"{folder}/{f}/__init__.py"))
            for name in {*modules, *folders}:
                self.places.setdefault(name, []).append(folder)

    def provide(self, top: str) -> bool:
        if top in self.names or top not in self.places:
            return top in self.names
        installed = importlib.util.find_spec(top)
        return installed is None or installed.origin is None

    def files_for(self, name: str) -> Iterator[str]:
        """Those that importing it would likely run."""
        parts = name.split(".")
        places = self.places[parts[0]]
        for path in places if len(places) == 1 else filter(self.searched.__contains__, places):
            for part in parts:
                path += "/" + part
                yield from filter(os.path.isfile, (f"{path}/__init__.py", f"{path}.py"))

    def hidden_by(self, modules: set[str]) -> list[str]:
        return [name for name in modules if name.partition(".")[0] in self.names]


class Preloader:
    def __init__(self, own: OwnModules) -> None:
        self.own = own
        # By path and source, so that a changed file is compiled anew.
        self.compiled: dict[tuple[str, bytes], CodeType] = {}
        self.seen: set[str] = set()
        # As they were before a problem's file set them. What libraries set is to stay.
        self.variables: dict[str, str | None] = {}
        self.stopped = False

    def take(self, name: str) -> None:
        """A module, or a file of the problem."""
        if self.stopped or name in self.seen:
            return
        self.seen.add(name)
        # What cannot be imported fails again in the fork, where that is a verdict.
        with contextlib.suppress(BaseException):
            if name.endswith(".py") and os.path.isfile(name):
                self.read(os.path.abspath(name))
            elif self.own.provide(name.partition(".")[0]):
                for file in self.own.files_for(name):
                    self.take(file)
            else:
                importlib.import_module(name)

    def read(self, path: str) -> None:
        with open(path, "rb") as file:
            source = file.read()
        self.compiled[path, source] = compile(source, path, "exec", dont_inherit=True)
        scope: dict[str, object] = {"os": os, "environ": os.environ}
        for node in ast.parse(source).body:
            # Libraries read variables such as OMP_NUM_THREADS as they are imported.
            if any(map(sets_variable, ast.walk(node))):
                self.stopped |= not (only_sets_variables(node) and self.rehearse(node, scope))
            keep_constants(node, scope)
            for module in imports_of(node):
                self.take(module)

    def rehearse(self, node: ast.AST, scope: dict[str, object]) -> bool:
        before = dict(os.environ)
        try:
            exec(ast.unparse(node), scope)
        except Exception:
            return False
        finally:
            for name, _ in before.items() ^ os.environ.items():
                self.variables.setdefault(name, before.get(name))
        return True

    def restore_variables(self) -> None:
        for name, value in self.variables.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def forget_own_folders() -> None:
    """Python remembers what they held, and that they were missing when it started."""
    for folder in list(sys.path_importer_cache):
        if f"{os.path.abspath(folder)}/".startswith(f"{os.getcwd()}/"):
            del sys.path_importer_cache[folder]


def preload(
    file: str, names: list[str], born_with: set[str]
) -> tuple[dict[tuple[str, bytes], CodeType], list[str]]:
    """Returns the problem's files compiled, and the loaded modules that the problem has too.

    If there are any, a fork would get the wrong one, and this process must not be used.
    `born_with` are those that Python loads before it runs anything.
    """
    own = OwnModules([file, *(name for name in names if name.endswith(".py"))])
    for name in own.hidden_by(sys.modules.keys() - born_with):
        del sys.modules[name]
    forget_own_folders()
    preloader = Preloader(own)
    for name in names:
        preloader.take(name)
    # `runpy` puts this off until its first call.
    if "runpy" in sys.modules.keys() - born_with:
        preloader.take("pkgutil")
    preloader.restore_variables()
    forget_own_folders()
    return preloader.compiled, own.hidden_by(sys.modules.keys() - born_with)

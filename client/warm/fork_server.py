"""The warm process of a `python` stage: it imports libraries once, and forks for each candidate.

Its standard input is a socket. Each request is JSON, with three pipes: for the output, the errors
and the exit code. It never imports a problem's own code, so a fork starts as a new Python would.
It is given to `python3 -c`, and must run on Python 3.9.
"""

# ruff: noqa: E402
from __future__ import annotations

import sys

# Or a problem's file could stand in for one of the modules below.
sys.path[:] = [folder for folder in sys.path if folder]

import ast
import atexit
import contextlib
import ctypes
import gc
import importlib.machinery
import importlib.util
import io
import json
import os
import resource
import signal
import socket
import threading
import traceback
from types import CodeType
from typing import Any, NoReturn

PR_SET_DUMPABLE = 4
PR_SET_CHILD_SUBREAPER = 36
BUFFERED = {io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom}
# Evaluators time a candidate out by leaving its thread behind.
SECONDS_FOR_THREADS = 1
PRCTL = ctypes.CDLL(None).prctl
# By path and source, so that a changed file is compiled anew.
COMPILED: dict[tuple[str, bytes], CodeType] = {}


def imports_of(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom) and node.module and node.level == 0:
        return [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    # Imports within functions may be costly and rarely reached.
    inner = node.body if isinstance(node, ast.Try) else []
    return [name for statement in inner for name in imports_of(statement)]


def sets_variable(node: ast.AST) -> bool:
    if isinstance(node, ast.For):
        return all(map(sets_variable, node.body))
    return ast.unparse(node).startswith(("os.environ[", "os.environ.setdefault("))


def preload(name: str, folders: list[str], seen: set[str]) -> None:
    """Imports an installed module; or, for a file of the problem, what that imports."""
    stem = name.replace(".", "/")
    places = [name] if name.endswith(".py") else [f"{f}/{stem}.py" for f in folders]
    path = next(filter(os.path.isfile, map(os.path.abspath, places)), "")
    top = name.partition(".")[0]
    if (path or name) in seen:
        return
    seen.add(path or name)
    if not path:
        if not any(os.path.exists(f"{f}/{top}{end}") for f in folders for end in ("", ".py")):
            importlib.import_module(name)
        return
    with open(path, "rb") as file:
        source = file.read()
    COMPILED[path, source] = compile(source, path, "exec", dont_inherit=True)
    for node in ast.parse(source).body:
        # Libraries read variables such as OMP_NUM_THREADS as they are imported.
        if isinstance(node, (ast.Assign, ast.Expr, ast.For)) and sets_variable(node):
            with contextlib.suppress(Exception):
                exec(ast.unparse(node), {"os": os})
        for module in imports_of(node):
            with contextlib.suppress(BaseException):
                preload(module, [os.path.dirname(path), *folders], seen)


def warm_up(names: list[str]) -> None:
    variables = dict(os.environ)
    seen: set[str] = set()
    for name in names:
        # What cannot be imported fails again in the fork, where that is a verdict.
        with contextlib.suppress(BaseException):
            preload(name, [os.path.dirname(names[0]) or "."], seen)
    # `runpy` puts this off until its first call.
    if "runpy" in sys.modules:
        importlib.import_module("pkgutil")
    os.environ.clear()
    os.environ.update(variables)
    loader: Any = importlib.machinery.SourceFileLoader
    usual = loader.source_to_code
    loader.source_to_code = lambda self, data, path, *more, **options: (
        COMPILED.get((path, data)) or usual(self, data, path, *more, **options)
    )
    sys.dont_write_bytecode = True
    sys.stdout.flush()
    sys.stderr.flush()
    gc.freeze()


def plain(value: Any) -> Any:
    """For what `json` does not know: numpy's and torch's numbers and arrays above all."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return float(value) if hasattr(value, "__float__") else str(value)


def evaluate(request: dict[str, Any]) -> None:
    path, _, function = request["function"].rpartition(":")
    path = os.path.abspath(path)
    name = os.path.splitext(os.path.basename(path))[0]
    sys.argv[:] = [path]
    sys.path.insert(0, os.path.dirname(path))
    spec: Any = importlib.util.spec_from_file_location(name, path)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    if hasattr(module, function):
        result = getattr(module, function)(request["path"], **request["arguments"])
    else:
        result = {"feedback": f"{name}.py defines no `{function}`"}
    if result is None and not os.path.exists(request["variables"]["COPPICE_RESULT"]):
        result = {"feedback": f"`{function}` returned None, and no score"}
    if result is not None:
        text = json.dumps(
            result if isinstance(result, dict) else {request["metric"]: result},
            default=plain,
            skipkeys=True,
        )
        with open(request["variables"]["COPPICE_RESULT"], "w") as file:
            file.write(text)


def leave(code: int) -> NoReturn:
    # The warm process's own objects are frozen, and are not listed.
    opened = [each for each in gc.get_objects() if type(each) in BUFFERED]
    for file in (*opened, sys.stdout, sys.stderr):
        with contextlib.suppress(BaseException):
            file.flush()
    os._exit(code & 0xFF)


def become_candidate(request: dict[str, Any], out: int, err: int) -> NoReturn:
    code = 1
    try:
        for source, target in ((os.open(os.devnull, os.O_RDONLY), 0), (out, 1), (err, 2)):
            os.dup2(source, target)
            os.close(source)
        PRCTL(PR_SET_DUMPABLE, 1, 0, 0, 0)
        os.setpgid(0, 0)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        os.environ.update(request["variables"])
        if request["cores"]:
            os.sched_setaffinity(0, request["cores"])
        # `random` does this by itself.
        if "numpy.random" in sys.modules:
            sys.modules["numpy.random"].seed()
        if "torch" in sys.modules:
            sys.modules["torch"].default_generator.seed()
        evaluate(request)
        code = 0
    except SystemExit as exit_:
        code = exit_.code if isinstance(exit_.code, int) else int(exit_.code is not None)
        if isinstance(exit_.code, str):
            print(exit_.code, file=sys.stderr)
    except BaseException as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename.startswith("<"):
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
    finally:
        # What Python does at its end, less the slow taking apart of every module.
        signal.signal(signal.SIGALRM, lambda *_: leave(code))
        signal.alarm(SECONDS_FOR_THREADS)
        for step in (threading._shutdown, atexit._run_exitfuncs):  # type: ignore[attr-defined]
            with contextlib.suppress(BaseException):
                step()
        leave(code)


def await_exit(child: int) -> int:
    """As a shell gives it. Orphans are reaped on the way."""
    while True:
        ended, status = os.wait()
        if ended == child:
            return 128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def is_alone() -> bool:
    """Whether no process is left. Only the first process of a namespace can kill them all."""
    with contextlib.suppress(ChildProcessError):
        while os.getpid() == 1:
            with contextlib.suppress(ProcessLookupError):
                os.kill(-1, signal.SIGKILL)
            os.wait()
        os.waitpid(-1, os.WNOHANG)
        return False
    return True


def shared_state() -> list[object]:
    """What a fork could change here, for later forks to inherit or to find."""
    state: list[object] = [os.nice(0), os.sched_getaffinity(0), os.sched_getscheduler(0)]
    state += map(resource.getrlimit, range(resource.RLIMIT_RTTIME + 1))
    for kind in ("shm", "sem", "msg"):
        with contextlib.suppress(OSError), open(f"/proc/sysvipc/{kind}", "rb") as file:
            state.append(len(file.readlines()))
    return state


def serve() -> None:
    control = socket.socket(fileno=os.dup(0))
    # Forks run as the same user, and may neither read, trace nor interrupt this process.
    PRCTL(PR_SET_DUMPABLE, 0, 0, 0, 0)
    PRCTL(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    for stream in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    before = None
    while True:
        message, pipes, _, _ = socket.recv_fds(control, 1 << 17, 3)
        if not message:
            return
        request = json.loads(message)
        out, err, status = pipes
        child = os.fork() if "function" in request else None
        if child == 0:
            control.close()
            os.close(status)
            become_candidate(request, out, err)
        os.close(out)
        os.close(err)
        if "preload" in request:
            warm_up(request["preload"])
            before = shared_state()
        code = await_exit(child) if child else 0
        reusable = not child or (is_alone() and shared_state() == before)
        os.write(status, json.dumps({"exit-code": code, "reusable": reusable}).encode())
        os.close(status)


if __name__ == "__main__":
    serve()

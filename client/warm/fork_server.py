"""The warm process of a `python` stage: it imports libraries once, and forks for each candidate.

Its standard input is a socket. Each request is JSON, with three pipes: for the output, the errors
and the exit code. A process that serves candidates has run none of the problem's own code.
It is given to `python3 -c`, with the texts of the modules beside it, and must run on Python 3.9.

After a fork, either side pays a page fault for each page of objects that it touches, and those are
most of a quick verification's time. So what runs for each candidate keeps to plain system calls.
"""

# ruff: noqa: E402
from __future__ import annotations

import sys

# Or a problem's file could stand in for one of the modules below.
sys.path[:] = [folder for folder in sys.path if folder]
BORN_WITH = set(sys.modules)

import _signal  # type: ignore[import-not-found]
import _socket
import atexit
import contextlib
import ctypes
import gc
import importlib.machinery
import importlib.util
import io
import json
import os
import struct
from types import CodeType, ModuleType
from typing import Any, NoReturn

for own in ("coppice_prefault", "coppice_preload"):
    exec(sys.argv.pop(), vars(sys.modules.setdefault(own, ModuleType(own))))
from coppice_prefault import copy_pages, writable_regions, written_pages
from coppice_preload import preload

PR_SET_DUMPABLE = 4
PR_SET_CHILD_SUBREAPER = 36
BUFFERED = {io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom}
# Evaluators time a candidate out by leaving its thread behind.
SECONDS_FOR_THREADS = 1
# Holds Coppice's adapters, which keep no state and so need to run only once.
OWN_FOLDER = ".coppice/"
MOST_REQUEST_BYTES = 1 << 17
PRCTL = ctypes.CDLL(None).prctl
COMPILED: dict[tuple[str, bytes], CodeType] = {}
# Does what most evaluators do.
UNDERSTUDY = b"""
import importlib.util, os, sys

def evaluate(path):
    spec = importlib.util.spec_from_file_location("candidate", os.path.abspath(path))
    spec.loader.exec_module(importlib.util.module_from_spec(spec))
    if "runpy" in sys.modules:
        sys.modules["runpy"].run_path(path)
    return {"score": min(abs(-x / 2) for x in sorted([1.5, 2]))}
"""


def warm_up(file: str, names: list[str]) -> list[str]:
    """Returns the clashes that `preload` does."""
    home = os.getcwd()
    compiled, clashes = preload(file, names, BORN_WITH)
    os.chdir(home)
    COMPILED.update(compiled)
    loader: Any = importlib.machinery.SourceFileLoader
    usual = loader.source_to_code
    loader.source_to_code = lambda self, data, path, *more, **options: (
        COMPILED.get((path, data)) or usual(self, data, path, *more, **options)
    )
    sys.dont_write_bytecode = True
    return clashes


def plain(value: Any) -> Any:
    """For what `json` does not know: numpy's and torch's numbers and arrays above all."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return float(value) if hasattr(value, "__float__") else str(value)


DECODE = json.JSONDecoder().raw_decode
ENCODE = json.JSONEncoder(default=plain, skipkeys=True).encode


class Evaluator:
    """The function's file. Each fork fills its own copy of the empty module."""

    def __init__(self, file: str) -> None:
        self.path = os.path.abspath(file)
        self.folder = os.path.dirname(self.path)
        self.name = os.path.splitext(os.path.basename(file))[0]
        spec: Any = importlib.util.spec_from_file_location(self.name, self.path)
        self.module = importlib.util.module_from_spec(spec)
        self.loaded = file.startswith(OWN_FOLDER)
        if self.loaded:
            self.load()

    def load(self) -> None:
        with open(self.path, "rb", buffering=0) as file:
            source = file.read()
        code = COMPILED.get((self.path, source))
        exec(code or compile(source, self.path, "exec", dont_inherit=True), vars(self.module))

    def call(self, request: dict[str, Any]) -> None:
        function = request["function"].rpartition(":")[2]
        place = request["variables"]["COPPICE_RESULT"]
        sys.argv[:] = [self.path]
        sys.path.insert(0, self.folder)
        sys.modules[self.name] = self.module
        if not self.loaded:
            self.load()
        if hasattr(self.module, function):
            result = getattr(self.module, function)(request["path"], **request["arguments"])
        else:
            result = {"feedback": f"{self.name}.py defines no `{function}`"}
        if result is not None:
            place = request["returned"]
        elif not os.path.exists(place):
            result = {"feedback": f"`{function}` returned None, and no score"}
        if result is not None:
            text = ENCODE(result if isinstance(result, dict) else {request["metric"]: result})
            # Not O_TRUNC, after which ext4 sends the file to the disk as it is closed.
            with open(os.open(place, os.O_WRONLY | os.O_CREAT, 0o666), "wb") as file:
                file.write(text.encode())
                file.truncate()


def leave(code: int) -> NoReturn:
    # The warm process's own objects are frozen, and are not listed.
    opened = [each for each in gc.get_objects() if type(each) in BUFFERED]
    for file in (*opened, sys.stdout, sys.stderr):
        try:  # noqa: SIM105
            file.flush()
        except BaseException:
            pass
    os._exit(code & 0xFF)


def wind_down(code: int) -> NoReturn:
    """What Python does at its end, less the slow taking apart of every module."""
    try:
        _signal.signal(_signal.SIGALRM, lambda *_: leave(code))
        _signal.alarm(SECONDS_FOR_THREADS)
        try:
            if "threading" in sys.modules:
                sys.modules["threading"]._shutdown()
        finally:
            atexit._run_exitfuncs()
    finally:
        leave(code)


def become_candidate(evaluator: Evaluator, parent: _socket.socket) -> NoReturn:
    code = 1
    try:
        PRCTL(PR_SET_DUMPABLE, 1, 0, 0, 0)
        os.setpgid(0, 0)
        _signal.signal(_signal.SIGINT, _signal.default_int_handler)
        # `random` does this by itself.
        if "numpy.random" in sys.modules:
            sys.modules["numpy.random"].seed()
        if "torch" in sys.modules:
            sys.modules["torch"].default_generator.seed()
        message, pipes = receive(parent)
        parent.close()
        for target, source in enumerate((os.open(os.devnull, os.O_RDONLY), *pipes)):
            os.dup2(source, target)
            os.close(source)
        request = DECODE(message.decode())[0]
        for name, value in request["variables"].items():
            os.environ[name] = value
        if request["cores"]:
            os.sched_setaffinity(0, request["cores"])
        evaluator.call(request)
        code = 0
    except SystemExit as exit_:
        code = exit_.code if isinstance(exit_.code, int) else int(exit_.code is not None)
        if isinstance(exit_.code, str):
            print(exit_.code, file=sys.stderr)
    except BaseException as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename.startswith("<"):
            frames = frames.tb_next
        sys.__excepthook__(type(error), error.with_traceback(frames), frames)
    finally:
        wind_down(code)


def await_exit(child: int) -> int:
    """As a shell gives it. Orphans are reaped on the way."""
    while True:
        ended, status = os.wait()
        if ended == child:
            return 128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def has_children() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def is_alone() -> bool:
    """Whether no process is left. Only the first process of a namespace can kill them all."""
    while has_children():
        if os.getpid() != 1:
            return False
        with contextlib.suppress(ProcessLookupError):
            os.kill(-1, _signal.SIGKILL)
        os.wait()
    return True


class SharedState:
    """What a fork could change here, for later forks to inherit or to find."""

    def __init__(self) -> None:
        self.limits = os.open("/proc/self/limits", os.O_RDONLY)
        self.tables: list[int] = []
        for kind in ("shm", "sem", "msg"):
            with contextlib.suppress(OSError):
                self.tables.append(os.open(f"/proc/sysvipc/{kind}", os.O_RDONLY))
        self.first = self.read()
        # A process that a library started is one of those things.
        self.has_helpers = has_children()

    def is_as_new(self) -> bool:
        return not self.has_helpers and is_alone() and self.read() == self.first

    def read(self) -> list[object]:
        state: list[object] = [os.nice(0), os.sched_getaffinity(0), os.sched_getscheduler(0)]
        state.append(os.pread(self.limits, 4096, 0))
        # Their rows are of one width, and hold times that mean nothing here.
        return state + [len(os.pread(table, 4096, 0)) for table in self.tables]


def receive(control: _socket.socket) -> tuple[bytes, memoryview]:
    """A request and its pipes. It ends this process when there are no more."""
    message, rights, _, _ = control.recvmsg(MOST_REQUEST_BYTES, 64)
    if not message:
        os._exit(0)
    return message, memoryview(rights[0][2]).cast("i")


def answer(pipes: memoryview, code: int, reusable: bool) -> None:
    """Closes them all at once, so that the worker wakes once."""
    os.write(
        pipes[2], b'{"exit-code": %d, "reusable": %s}' % (code, b"true" if reusable else b"false")
    )
    for pipe in pipes:
        os.close(pipe)


def serve_one(
    evaluator: Evaluator, control: _socket.socket, shared: SharedState, pages: bytes
) -> None:
    # Ahead of the request, while the worker waits for the daemon.
    ours, theirs = _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
    child = os.fork()
    if child == 0:
        copy_pages(pages)
        for own in (control.detach(), ours.detach(), shared.limits, *shared.tables):
            os.close(own)
        become_candidate(evaluator, theirs)
    theirs.close()
    message, pipes = receive(control)
    ours.sendmsg([message], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, pipes[:2])])
    ours.close()
    code = await_exit(child)
    answer(pipes, code, shared.is_as_new())


def rehearse(folder: str, shared: SharedState) -> bytes:
    """Serves a request of its own, and returns the pages that the fork wrote to, if it can tell."""
    script = f"{folder}/rehearsal.py"
    with open(script, "wb") as file:
        file.write(UNDERSTUDY)
    request = {"function": "evaluate", "path": script, "returned": f"{script}.json", "cores": []}
    message = ENCODE({**request, "arguments": {}, "variables": {"COPPICE_RESULT": ""}}).encode()
    worker, control = _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
    with open(os.devnull, "wb") as nothing, open(f"{script}.pages", "w+b") as told:
        pipes = struct.pack("3i", *[nothing.fileno()] * 3)
        worker.sendmsg([message], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, pipes)])
        regions = writable_regions()

        @atexit.register
        def tell() -> NoReturn:
            try:
                os.pwrite(told.fileno(), written_pages(regions), 0)
            finally:
                # Before the libraries' hooks, which may remove what candidates need.
                os._exit(0)

        serve_one(Evaluator(script), control, shared, b"")
        atexit.unregister(tell)
        worker.close()
        control.close()
        return told.read()


def serve() -> None:
    control = _socket.socket(fileno=os.dup(0))
    # Forks run as the same user, and may neither read, trace nor interrupt this process.
    PRCTL(PR_SET_DUMPABLE, 0, 0, 0, 0)
    PRCTL(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    with open(os.devnull, "r+b") as nothing:
        for stream in (0, 1, 2):
            os.dup2(nothing.fileno(), stream)
    # The first request only asks whether this process has started.
    answer(receive(control)[1], 0, True)
    # The second says what to import. Its output is a clash, or empty.
    message, pipes = receive(control)
    request = json.loads(message)
    os.write(pipes[0], min(warm_up(request["file"], request["preload"]), default="").encode())
    evaluator = Evaluator(request["file"])
    shared = SharedState()
    sys.stdout.flush()
    sys.stderr.flush()
    gc.freeze()
    pages = rehearse(request["scratch"], shared)
    answer(pipes, 0, True)
    while True:
        serve_one(evaluator, control, shared, pages)


if __name__ == "__main__":
    serve()

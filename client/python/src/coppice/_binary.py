"""Finds the `coppice` binary, and runs it as a child that cannot outlive this process."""

import collections
import contextlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

from coppice._errors import CommandError, CoppiceError

# Asks Linux to kill it when its parent goes, and becomes the binary. `preexec_fn` could do the
# same, but is not safe beside gRPC's threads.
_LAUNCHER = """
import ctypes, os, signal, sys
PR_SET_PDEATHSIG = 1
ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
if os.getppid() == int(sys.argv[1]):
    os.execv(sys.argv[2], sys.argv[2:])
"""
_ADDRESS = re.compile(r"(?:listening|serving (?!HTTP).*) on (\S+:\d+)$")
ERROR_PREFIX = "coppice: "


def find_binary() -> str:
    if named := os.environ.get("COPPICE"):
        if found := shutil.which(named):
            return os.path.abspath(found)
        raise CoppiceError(f"$COPPICE is {named}, which is no program")
    # A wheel's own comes first, since it is of this package's version.
    if found := shutil.which(Path(__file__).parent / "bin/coppice") or shutil.which("coppice"):
        return os.path.abspath(found)
    raise CoppiceError(
        "the `coppice` binary is not on the PATH. Make it with `./dev build` in a checkout, then "
        "put build/coppice on the PATH, or name it in $COPPICE"
    )


def flags(**values: object) -> list[str]:
    """As `--api-base=URL`. None and False give no flag."""
    return [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in values.items()
        if value is not None and value is not False
    ]


class Child:
    """A running command. `on_line` gets each line of its log, on another thread."""

    def __init__(self, words: list[str], on_line: Callable[[str], object] = lambda _: None) -> None:
        self.ended = threading.Event()
        self.output = ""
        # Where it listens, once it does.
        self.address: str | None = None
        self._log: collections.deque[str] = collections.deque(maxlen=200)
        argv = [sys.executable, "-I", "-S", "-c", _LAUNCHER, str(os.getpid()), find_binary()]
        started: Future[subprocess.Popen[bytes]] = Future()
        arguments = (argv + words, started, on_line)
        threading.Thread(target=self._attend, args=arguments, daemon=True).start()
        self._process = started.result()

    def _attend(
        self,
        argv: list[str],
        started: "Future[subprocess.Popen[bytes]]",
        on_line: Callable[[str], object],
    ) -> None:
        # To Linux the parent is this thread, so it must last as long as the child.
        with contextlib.ExitStack() as stack:
            stack.callback(self.ended.set)
            try:
                output = stack.enter_context(tempfile.TemporaryFile())
                # In a session of its own, it hears of a Ctrl-C only when we are ready.
                process = subprocess.Popen(
                    argv,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=subprocess.PIPE,
                    start_new_session=True,
                )
            except Exception as error:
                return started.set_exception(error)
            started.set_result(process)
            with process:
                for raw in process.stderr or ():
                    line = raw.decode(errors="replace").rstrip("\n")
                    self._log.append(line)
                    if self.address is None and (found := _ADDRESS.search(line)):
                        self.address = found[1]
                    on_line(line)
            output.seek(0)
            self.output = output.read().decode(errors="replace")

    @property
    def status(self) -> int:
        """Waits for the end. Negative for a signal that killed it."""
        self.ended.wait()
        return self._process.returncode

    def failure(self) -> CommandError:
        status = self.status
        log = "\n" + "\n".join(self._log)
        _, named, cause = log.partition("\n" + ERROR_PREFIX)
        return CommandError(cause if named else f"coppice ended with status {status}{log}", status)

    def terminate(self) -> None:
        self._process.terminate()

    def __enter__(self) -> "Child":
        return self

    def __exit__(self, *_: object) -> None:
        """Stops it in good order; a further Ctrl-C kills it."""
        try:
            self.terminate()
            self.ended.wait(30)
        finally:
            self._process.kill()
            self.ended.wait(5)


def command(*words: str, accept: tuple[int, ...] = (0,)) -> str:
    """Runs it to its end, and returns what it printed."""
    with Child(list(words)) as child:
        if child.status not in accept:
            raise child.failure()
        return child.output

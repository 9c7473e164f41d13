"""Sees one `coppice run` through, with Python's workers beside it."""

import contextlib
import queue
import sys
from pathlib import Path

from coppice._binary import ERROR_PREFIX, Child, flags
from coppice._client import Client
from coppice._errors import CoppiceError
from coppice._functions import AnyWorker
from coppice._running_worker import RunningWorker
from coppice._serve import OwnClient, listens, private_address, serve

_TICK_SECONDS = 0.05
_GRACE_SECONDS = 5.0
# Finished with a winner or with none, or waiting for a person.
_ENDINGS = (0, 1, 4)


class Supervisor:
    def __init__(self, words: list[str], progress: bool) -> None:
        # The dashboard's address is a secret that only the progress tells.
        self._words = ["run", *words, *flags(json=True, no_http=not progress)]
        self._progress = progress
        self._lines: queue.SimpleQueue[str] = queue.SimpleQueue()

    def run(self) -> str:
        """Returns the summary, as JSON."""
        with Child(self._words, self._lines.put) as child:
            while self._tick(child):
                pass
            if child.status not in _ENDINGS or not child.output:
                raise child.failure()
            return child.output

    def run_with(self, workers: list[AnyWorker], name: str, out: Path) -> None:
        _hold(name, out)
        with contextlib.ExitStack() as stack:
            address = stack.enter_context(private_address())
            child = stack.enter_context(Child(self._words + flags(listen=address), self._lines.put))
            while not listens(address):
                if not self._tick(child):
                    # With nothing left to do, it may end before it is seen to listen.
                    if child.status in _ENDINGS and child.output:
                        return
                    raise child.failure()
            client = stack.enter_context(OwnClient(address, out, patience=0))
            running: list[RunningWorker] = []
            for worker in workers:
                # The same each time, which frees at once the tasks of a run that was killed.
                identity = f"python-{worker.role}-{worker.name}"
                running.append(worker.start(client, problems=[name], identity=identity))
                stack.callback(_stop, running[-1], worker.role != "verify", child)
            for each in running:
                stack.callback(each.drain)

            awaits_person = False
            while self._tick(child):
                for each in running:
                    each.wait(0)
                # While it listens, the binary would wait for that person. We cannot.
                if not awaits_person and (awaits_person := _awaits_person(client, name)):
                    child.terminate()
            if child.status not in _ENDINGS and not (awaits_person and child.status > 128):
                raise child.failure()

    def _tick(self, child: Child) -> bool:
        """Whether it still runs. Its log is shown from this thread: a notebook cell's own."""
        ended = child.ended.wait(_TICK_SECONDS)
        while not self._lines.empty():
            line = self._lines.get()
            # The rest is the message of an exception.
            self._progress &= not line.startswith(ERROR_PREFIX)
            if self._progress:
                print(line, file=sys.stderr, flush=True)
        return not ended


def _hold(name: str, out: Path) -> None:
    """Pauses a search that was killed while running; `coppice run` resumes it.

    Otherwise an edited verifier could get a task in the moment before the edit is refused.
    """
    if (out / "coppice.db").exists():
        with serve(out) as client, contextlib.suppress(CoppiceError):
            client.search(name).pause("resuming")


def _awaits_person(client: Client, name: str) -> bool:
    try:
        return any(each.awaits_person for each in client.summaries() if each.name == name)
    except CoppiceError:
        return False


def _stop(worker: RunningWorker, is_paid: bool, daemon: Child) -> None:
    """A verification is free to do again. A model call is paid for, so it gets a moment."""
    grace = _GRACE_SECONDS if is_paid else 0
    if daemon.ended.is_set():
        # Its answers then go straight to the disk.
        worker.stop(0)
        worker.wait(grace)
    else:
        worker.stop(grace)

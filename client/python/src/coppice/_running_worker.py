"""The threads that do a worker's tasks."""

import contextlib
import math
import threading
import time
import uuid
from collections.abc import Callable

from coppice._connection import log
from coppice._errors import BadTokenError, CoppiceError, ForbiddenError
from coppice._session import Session
from coppice._task import Task

_POLL_SECONDS = 20.0


class RunningWorker:
    """Get one from `Worker.start`. Leaving its `with` block stops it."""

    def __init__(self, session: Session, slots: int, do: Callable[[Task], None]) -> None:
        self._session = session
        self._do = do
        self._failure: Exception | None = None
        # Not `Thread.join`, after which a Ctrl-C leaves a live thread looking dead.
        self._ended = [threading.Event() for _ in range(slots)]
        for ended in self._ended:
            threading.Thread(target=self._slot, args=[ended], name="coppice", daemon=True).start()

    def wait(self, timeout: float | None = None) -> bool:
        """Whether it has stopped. Raises what stopped it, as `worker_replaced` or `bad_token`."""
        end = math.inf if timeout is None else time.monotonic() + timeout
        for ended in self._ended:
            while not ended.wait(min(max(end - time.monotonic(), 0.0), 1.0)):
                if time.monotonic() >= end:
                    return False
        if self._failure:
            raise self._failure
        return True

    def drain(self) -> None:
        """Takes no more tasks, and returns at once."""
        self._session.drain()

    def stop(self, timeout: float | None = None) -> None:
        """Drains, and waits until the tasks in hand are done and delivered.

        After `timeout` seconds, or a Ctrl-C, it gives them back. A function cannot be interrupted:
        what it still returns is kept on disk, for the next worker to deliver.
        """
        self.drain()
        try:
            self.wait(timeout)
        finally:
            self._session.close()

    def _slot(self, ended: threading.Event) -> None:
        try:
            request_id = str(uuid.uuid4())
            while not self._session.draining:
                if task := self._session.acquire(request_id, _POLL_SECONDS):
                    request_id = str(uuid.uuid4())
                    self._finish(task)
        except Exception as error:
            if not self._session.draining or isinstance(error, BadTokenError | ForbiddenError):
                log.error("the worker stops: %s", error)
                self._failure = error
                self._session.drain()
        finally:
            ended.set()

    def _finish(self, task: Task) -> None:
        try:
            self._do(task)
        except (BadTokenError, ForbiddenError):
            raise
        except (CoppiceError, ValueError) as error:
            if not self._session.connection.closed.is_set():
                log.warning("the answer to %r was refused: %s", task, error)
                with contextlib.suppress(CoppiceError):
                    task.release()
                task.ended = True

    def __enter__(self) -> "RunningWorker":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

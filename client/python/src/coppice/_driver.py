"""Ask and tell, for a caller that has a loop of its own."""

import itertools
import math
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

from coppice._decode import decode
from coppice._encode import encode
from coppice._endpoint import Endpoint
from coppice._session import Offer, Session
from coppice._task import Task
from coppice.messages import Summary

# How long one role is waited for, before the others and the search's state get a look.
_TURN_SECONDS = 0.1


def stands_still(summary: Summary) -> bool:
    return summary.state != "running" or summary.awaits_person


class Driver:
    """Get one from `Search.driver`. Ask from one thread at a time, and answer with `Task.tell`.

    Tasks stay yours until they are answered or the driver is closed. Both calls wait for a daemon
    that is down.
    """

    def __init__(self, endpoint: Endpoint, state: Path, problem: str, offers: list[Offer]) -> None:
        self._problem = problem
        self._request_ids = {Session(endpoint, state, offer): str(uuid.uuid4()) for offer in offers}

    def ask(self, timeout: float | None = None) -> Task | None:
        """The next task; or None if the search is finished, is paused or waits for a person.

        After `timeout` seconds it gives None too, or UnavailableError if the daemon is down.
        """
        end = math.inf if timeout is None else time.monotonic() + timeout
        turns = itertools.cycle(self._request_ids)
        while True:
            left = max(end - time.monotonic(), 0.0)
            for session in self._request_ids:
                if task := self._acquire(session, 0, left):
                    return task
            session = next(turns)
            if left == 0 or stands_still(self._summary(session, left)):
                return None
            if task := self._acquire(session, min(_TURN_SECONDS, left), left):
                return task

    def _acquire(self, session: Session, wait: float, patience: float) -> Task | None:
        task = session.acquire(self._request_ids[session], wait, patience)
        if task:
            self._request_ids[session] = str(uuid.uuid4())
        return task

    def _summary(self, session: Session, patience: float) -> Summary:
        request = encode("GetSummaryRequest", {"problem": self._problem})
        answer = session.connection.retry(
            lambda: session.connection.send("GetSummary", request), patience
        )
        summary: Summary = decode(answer.summary)
        return summary

    def __iter__(self) -> Iterator[Task]:
        while task := self.ask():
            yield task

    def close(self) -> None:
        """Gives back the tasks that were not answered."""
        for session in self._request_ids:
            session.close()

    def __enter__(self) -> "Driver":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

"""One problem in a daemon, and what steers it."""

import math
import os
import time
from collections.abc import Callable, Iterable
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

from coppice import messages as m
from coppice._binary import command, flags
from coppice._connection import Connection
from coppice._definition import StrPath
from coppice._driver import Driver, stands_still
from coppice._encode import encode
from coppice._memory import Memory
from coppice._owner import Owner
from coppice._reader import Reader
from coppice._session import Offer

T = TypeVar("T")


class Search(Reader):
    """Get one from `Client.submit` or `Client.search`. Each method asks the daemon anew."""

    def __init__(self, connection: Connection, name: str, state: Path) -> None:
        super().__init__(connection, name)
        self._state = state

    def wait(self, timeout: float | None = None) -> m.Summary:
        """Until it is finished, is paused or waits for a person; or raises TimeoutError."""
        return _poll(self.summary, stands_still, timeout)

    def pause(self, message: str = "") -> m.Summary:
        return self._call(m.PauseProblemResponse, message=message).summary or m.Summary()

    def resume(self) -> m.Summary:
        return self._call(m.ResumeProblemResponse).summary or m.Summary()

    def cancel(self) -> m.Summary:
        """Ends it for good. Its candidates stay."""
        return self._call(m.CancelProblemResponse).summary or m.Summary()

    def raise_budget(
        self,
        *,
        candidates: int | None = None,
        tokens: int | None = None,
        cost_usd: float | None = None,
        time: float | timedelta | None = None,
    ) -> m.Summary:
        """Sets new totals. A search that had used up its budget goes on."""
        budget = {"candidates": candidates, "tokens": tokens, "cost_usd": cost_usd, "time": time}
        return self._call(m.RaiseBudgetResponse, budget=budget).summary or m.Summary()

    def select(self, by: Any = None, *, wait: bool = True, **settings: Any) -> m.Selection:
        """Picks a winner now. What is not given is as in the problem's `selection`.

        `by` is a selector or a list of them, each as `"confirm"` or `{"vote": {"votes": 3}}`. Pass
        `wait=False` if this thread is to answer its tasks.
        """
        asked = self._call(m.RequestSelectionResponse, settings={"by": by, **settings})
        selection = asked.selection or m.Selection()
        if not wait:
            return selection
        return _poll(lambda: self.selection(selection.id), lambda now: now.state != "running")

    def reverify(self, folder: StrPath | None = None) -> m.Summary:
        """Puts every stored candidate through the stages again. No generator is called for that.

        With the problem's mended `folder`, it returns once the verifiers are done; without, at
        once. Each candidate's `previous` says how it stood before.
        """
        if folder is not None:
            self.summary()
            with self._connection.endpoint.as_flags() as access:
                words = [os.path.abspath(folder), *access, *flags(name=self.name)]
                command("reverify", *words, accept=(0, 1))
            return self.summary()
        # Never decoded, which would drop the fields that only a newer daemon knows.
        request = encode("GetProblemRequest", {"problem": self.name})
        stored = self._connection.retry(lambda: self._connection.send("GetProblem", request))
        answer = self._connection.call(
            m.SubmitProblemResponse, problem=stored.problem, rescore=True, reverify=True
        )
        return answer.summary or m.Summary()

    def memory(self) -> Memory:
        """The lessons that its prompts recall."""
        return Memory(self._connection, self.name)

    def owner(self, who: str | None = None) -> Owner:
        """For decisions and manual tasks, recorded under `who`: by default your login name."""
        return Owner(self._connection, self.name, who)

    def driver(
        self,
        *,
        generator: str | None = None,
        verifier: str | None = None,
        judge: str | None = None,
        slots: int = 1,
        labels: Iterable[str] = (),
        lease_ttl: float = 30,
    ) -> Driver:
        """An ask-and-tell loop, for the tasks that the problem gives to these `worker` names.

        `slots` is how many tasks of each role you mean to hold at once.
        """
        names: dict[m.Role, str | None] = {
            "verify": verifier,
            "judge": judge,
            "generate": generator,
        }
        offers = [
            Offer(role, name, slots, tuple(labels), lease_ttl, problems=(self.name,))
            for role, name in names.items()
            if name is not None
        ]
        if not offers:
            raise ValueError("name a generator, a verifier or a judge")
        return Driver(self._connection.endpoint, self._state, self.name, offers)

    def __repr__(self) -> str:
        return f"Search({self.name!r} at {self._connection.server})"


def _poll(read: Callable[[], T], is_done: Callable[[T], bool], timeout: float | None = None) -> T:
    end = math.inf if timeout is None else time.monotonic() + timeout
    pause = 0.01
    while not is_done(value := read()):
        if (left := end - time.monotonic()) <= 0:
            raise TimeoutError(f"still running after {timeout} s")
        time.sleep(min(pause, left))
        pause = min(1.5 * pause, 0.5)
    return value

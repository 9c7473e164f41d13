"""What a person does to a search: decisions, and manual tasks."""

import getpass
import os
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from coppice._connection import Connection
from coppice._outbox import Outbox
from coppice._task import Task
from coppice.messages import DecideResponse, Decision, DecisionKind, Lease, TakeTaskResponse


class Owner:
    """Get one from `Search.owner`. Each decision is recorded for good, with `who` and `why`."""

    def __init__(self, connection: Connection, problem: str, who: str | None) -> None:
        self.who = _login() if who is None else who
        self._connection = connection
        self._problem = problem

    def veto(self, candidate_id: int, *, descendants: bool = False, why: str = "") -> Decision:
        """It can neither win nor be a parent."""
        return self._decide("veto", why, candidate_id=candidate_id, descendants=descendants)

    def pin(self, candidate_id: int, *, why: str = "") -> Decision:
        """It is always a finalist, and generators build on it."""
        return self._decide("pin", why, candidate_id=candidate_id)

    def unpin(self, candidate_id: int, *, why: str = "") -> Decision:
        return self._decide("unpin", why, candidate_id=candidate_id)

    def add(self, content: str, *, parent_ids: Iterable[int] = (), why: str = "") -> Decision:
        """Adds a candidate of your own. The decision has its `candidate_id`."""
        return self._decide("add", why, content=content, parent_ids=parent_ids)

    def note(self, text: str, *, why: str = "") -> Decision:
        """Every prompt carries it."""
        return self._decide("note", why, note=text)

    def ban(self, approach: str, *, why: str = "") -> Decision:
        """Prompts forbid the approach, and its candidates are vetoed."""
        return self._decide("ban", why, approach=approach)

    def unban(self, approach: str, *, why: str = "") -> Decision:
        return self._decide("unban", why, approach=approach)

    def overrule(
        self,
        candidate_id: int,
        *,
        score: float | None = None,
        descendants: bool = False,
        why: str = "",
    ) -> Decision:
        """Lets it past what stopped it. `score` stands in for one that it did not get."""
        return self._decide(
            "overrule", why, candidate_id=candidate_id, score=score, descendants=descendants
        )

    def choose(self, candidate_id: int, *, why: str = "") -> Decision:
        """Answers the selector `human`."""
        return self._decide("choose", why, candidate_id=candidate_id)

    def approve(self, selection_id: int | None = None, *, why: str = "") -> Decision:
        """Signs off a selection, by default the latest."""
        return self._decide("approve", why, selection_id=selection_id)

    def reject(self, selection_id: int | None = None, *, why: str = "") -> Decision:
        """Vetoes a selection's winner, so that another is selected."""
        return self._decide("reject", why, selection_id=selection_id)

    def fork(self, candidate_id: int, name: str, *, why: str = "") -> Decision:
        """Starts the problem `name`, with the same settings and that one seed."""
        return self._decide("fork", why, candidate_id=candidate_id, fork_name=name)

    def take(self, task_id: int, *, term: float | timedelta | None = None) -> Task:
        """Takes one of `Search.tasks`. To answer it from a later process, take it again there."""
        taken = self._connection.call(
            TakeTaskResponse, problem=self._problem, id=task_id, who=self.who, term=term
        )
        return Task(taken.lease or Lease(), self._connection, Outbox(self._connection, None))

    def _decide(self, kind: DecisionKind, why: str, **fields: Any) -> Decision:
        decision = {"kind": kind, "who": self.who, "why": why, **fields}
        answer = self._connection.call(DecideResponse, problem=self._problem, decision=decision)
        return answer.decision or Decision()


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return f"user {os.getuid()}"

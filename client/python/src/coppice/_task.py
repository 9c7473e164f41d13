"""One piece of work, and the ways to end it."""

import dataclasses
import time
from collections.abc import Mapping
from typing import Any

from coppice import messages as m
from coppice._bundles import files_of
from coppice._connection import Connection
from coppice._encode import encode
from coppice._errors import Fault
from coppice._outbox import Outbox
from coppice._verdicts import read_verdict


class Task:
    """It has one of `brief`, `verification` and `comparison`. Any thread may answer it."""

    def __init__(self, lease: m.Lease, connection: Connection, outbox: Outbox) -> None:
        self.lease = lease
        self.id = lease.task_id
        self.problem = lease.problem
        self.seed = lease.seed
        """For its random choices."""
        self.brief = lease.brief
        self.verification = lease.verification
        self.comparison = lease.comparison
        self.unwanted = False
        """The daemon no longer needs it. Long work can stop early; an answer does no harm."""
        self.ended = False
        self._connection = connection
        self._outbox = outbox
        self._usage = m.Usage()
        self._start = time.monotonic()

    def files(self) -> dict[str, bytes]:
        """The problem's files that this task may see, by path; its stage's `private` ones too."""
        return dict(files_of(self.lease, self._connection))

    def spend(self, *, input_tokens: int = 0, output_tokens: int = 0, cost_usd: float = 0) -> None:
        """Adds to what the task cost. That counts against the budget, answer or fault."""
        self._usage = m.Usage(
            input_tokens=self._usage.input_tokens + input_tokens,
            output_tokens=self._usage.output_tokens + output_tokens,
            cost_usd=self._usage.cost_usd + cost_usd,
        )

    def tell(self, answer: Any) -> int:
        """Ends it with what a generator, verifier or judge returns, or with a `Fault`.

        Returns the id of the candidate that it made or verified, or else 0. An answer of the wrong
        form raises ValueError, and leaves the task open.
        """
        report = {"lease_token": self.lease.token, "usage": self._usage, **self._result(answer)}
        candidate_id = self._outbox.deliver(encode("ReportResultRequest", report))
        self.ended = True
        return candidate_id

    def release(self) -> None:
        """Gives it back undone, for another to take."""
        self._connection.call(m.ReleaseTaskResponse, lease_token=self.lease.token)
        self.ended = True

    def _result(self, answer: Any) -> dict[str, Any]:
        if isinstance(answer, Fault):
            fault = m.Fault(kind=answer.kind, message=str(answer), retry_after=answer.retry_after)
            return {"fault": fault}
        if self.verification:
            objective = self.verification.objective or m.Objective()
            verdict = read_verdict(answer, objective.metric or "score")
            duration = verdict.duration or time.monotonic() - self._start
            return {"verdict": dataclasses.replace(verdict, duration=duration)}
        if self.brief:
            if not isinstance(answer, str | Mapping | m.Proposal):
                raise ValueError(f"a generator returns a str or a dict, not {answer!r:.100}")
            return {"proposal": {"content": answer} if isinstance(answer, str) else answer}
        if self.comparison:
            # A bare number is refused, since an index would often pass for an id.
            if not isinstance(answer, m.Candidate | Mapping | m.Choice):
                raise ValueError(f"a judge returns a candidate or a dict, not {answer!r:.100}")
            choice = {"candidate_id": answer.id} if isinstance(answer, m.Candidate) else answer
            return {"choice": choice}
        raise ValueError(f"this package cannot answer a task of the kind `{self.lease.kind}`")

    def __repr__(self) -> str:
        return f"Task({self.id} of {self.problem!r}, {self.lease.kind})"

"""What `coppice.run` returns."""

import dataclasses
from pathlib import Path
from typing import Any

from coppice._errors import CoppiceError
from coppice._records import record
from coppice.messages import Candidate, Counts, Summary


@dataclasses.dataclass(frozen=True, repr=False)
class Result:
    """It needs no daemon. For transcripts, decisions and the rest, `coppice.serve(result.out)`."""

    summary: Summary
    candidates: list[Candidate]
    """Oldest first."""
    out: Path

    @property
    def best(self) -> Candidate:
        """The winner, or the best so far while it waits for a person. Fails as `nothing_passed`."""
        if best := self.summary.best:
            return next(each for each in self.candidates if each.id == best.id)
        last = next((each.failure for each in reversed(self.candidates) if each.failure), None)
        cause = f"; the last failed with: {last.message}" if last else ""
        raise CoppiceError(f"no candidate has passed{cause}", "nothing_passed")

    def records(self) -> list[dict[str, Any]]:
        """One flat dict for each candidate, for `pandas.DataFrame`."""
        return [record(candidate) for candidate in self.candidates]

    def __repr__(self) -> str:
        summary, best = self.summary, self.summary.best
        counts = summary.counts or Counts()
        state = "waits for a person" if summary.awaits_person else summary.state
        return (
            f"<{summary.name}: {state}, {counts.generated} generated, {counts.passed} passed, "
            + (f"best {best.score:.9g} (#{best.id})>" if best else "no best>")
        )

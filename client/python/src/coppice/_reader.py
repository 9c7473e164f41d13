"""The half of a `Search` that only reads."""

import itertools
from collections.abc import Iterator
from typing import Any

from coppice import _stream
from coppice import messages as m
from coppice._connection import Answer, Connection
from coppice._errors import CoppiceError
from coppice._records import record
from coppice._stream import Stream


class Reader:
    def __init__(self, connection: Connection, name: str) -> None:
        self.name = name
        self._connection = connection

    def _call(self, answer: type[Answer], /, **fields: Any) -> Answer:
        return self._connection.call(answer, problem=self.name, **fields)

    def _pages(self, answer: type[Answer], /, **fields: Any) -> Iterator[Answer]:
        return self._connection.pages(answer, problem=self.name, **fields)

    def summary(self) -> m.Summary:
        """Where it stands. It is cheap to poll."""
        return self._call(m.GetSummaryResponse).summary or m.Summary()

    def problem(self) -> m.Problem:
        """As it now stands, with its defaults filled in."""
        return self._call(m.GetProblemResponse).problem or m.Problem()

    def best(self) -> m.Candidate:
        """The winner, or until there is one the best so far. Fails with `nothing_passed`."""
        return self.candidate(self._best_id())

    def _best_id(self) -> int:
        if best := self.summary().best:
            return best.id
        raise CoppiceError(f"no candidate of `{self.name}` has passed", "nothing_passed")

    def candidate(self, id: int) -> m.Candidate:
        return self._call(m.GetCandidateResponse, id=id).candidate or m.Candidate()

    def show(self, id: int | None = None) -> m.GetCandidateResponse:
        """A candidate, by default the best, with its `verdicts`, `transcript` and `artifacts`."""
        id = self._best_id() if id is None else id
        everything = {"include_transcript": True, "include_artifacts": True}
        return self._call(m.GetCandidateResponse, id=id, **everything)

    def candidates(
        self,
        *,
        order: m.CandidateOrder = "oldest",
        status: m.CandidateStatus | None = None,
        origin: m.Origin | None = None,
        generator: str | None = None,
        parent_id: int | None = None,
        limit: int | None = None,
        content: bool = True,
    ) -> list[m.Candidate]:
        """Those that match every filter given. The order `best` lists only those that passed."""
        pages = self._pages(
            m.ListCandidatesResponse,
            order=order,
            status=status,
            origin=origin,
            generator=generator,
            parent_id=parent_id,
            include_content=content,
            page_size=min(limit or 1000, 1000),
        )
        return list(itertools.islice((each for page in pages for each in page.candidates), limit))

    def records(self, *, content: bool = True) -> list[dict[str, Any]]:
        """One flat dict for each candidate, oldest first, for `pandas.DataFrame`."""
        return [record(candidate) for candidate in self.candidates(content=content)]

    def lineage(self, id: int | None = None) -> list[m.Candidate]:
        """A candidate, by default the best; its first parent; and so on up to a root."""
        id = self._best_id() if id is None else id
        pages = self._pages(m.GetLineageResponse, candidate_id=id, include_content=True)
        return [each for page in pages for each in page.candidates]

    def populations(self) -> list[m.Population]:
        pages = self._pages(m.ListPopulationsResponse)
        return [each for page in pages for each in page.populations]

    def members(self, population: str) -> list[m.Member]:
        """Best first."""
        pages = self._pages(m.ListMembersResponse, population=population)
        return [each for page in pages for each in page.members]

    def approaches(self) -> list[m.Approach]:
        return [each for page in self._pages(m.ListApproachesResponse) for each in page.approaches]

    def signal_quality(self) -> list[m.SignalQuality]:
        """How well each stage's failures have steered the generators."""
        return self._call(m.GetSignalQualityResponse).signals

    def selection(self, id: int | None = None) -> m.Selection:
        """By default the latest."""
        return self._call(m.GetSelectionResponse, id=id).selection or m.Selection()

    def selections(self) -> list[m.Selection]:
        return [each for page in self._pages(m.ListSelectionsResponse) for each in page.selections]

    def trials(
        self, selection_id: int | None = None, *, transcripts: bool = False
    ) -> list[m.Trial]:
        """What a selection rests on: by default the latest. 0 gives a tournament stage's."""
        id = self.selection().id if selection_id is None else selection_id
        pages = self._pages(m.ListTrialsResponse, selection_id=id, include_transcripts=transcripts)
        return [each for page in pages for each in page.trials]

    def decisions(self) -> list[m.Decision]:
        return [each for page in self._pages(m.ListDecisionsResponse) for each in page.decisions]

    def tasks(self, *, only_manual: bool = True) -> list[m.OpenTask]:
        """Those that have no result yet, oldest first."""
        pages = self._pages(m.ListTasksResponse, only_manual=only_manual)
        return [each for page in pages for each in page.tasks]

    def stream_events(self, *, after: int = 0, follow: bool = True) -> Stream[m.Event]:
        """It ends once it has caught up; with `follow`, once the search is finished too."""
        return _stream.events(self._connection, self.name, after, follow)

    def stream_candidates(self, *, after: int = 0, follow: bool = True) -> Stream[m.Candidate]:
        """Each as it settles, and again if it is rescored, vetoed or amended."""
        return Stream(
            self._connection,
            "StreamCandidates",
            lambda response: (response.candidate, response.cursor),
            after,
            problem=self.name,
            follow=follow,
            include_content=True,
        )

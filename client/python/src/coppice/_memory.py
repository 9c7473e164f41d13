"""The lessons of a problem's namespace."""

from coppice import messages as m
from coppice._connection import Connection


class Memory:
    """Get one from `Search.memory`."""

    def __init__(self, connection: Connection, problem: str) -> None:
        self._connection = connection
        self._problem = problem

    def lessons(self, query: str = "", *, include_retired: bool = False) -> list[m.Lesson]:
        """Oldest first; or, with a `query`, the 20 that match its words best."""
        pages = self._connection.pages(
            m.ListLessonsResponse,
            problem=self._problem,
            query=query,
            include_retired=include_retired,
            page_size=20 if query else 1000,
        )
        return [lesson for page in pages for lesson in page.lessons]

    def add(self, message: str, *, kind: m.LessonKind = "note", pinned: bool = False) -> m.Lesson:
        answer = self._connection.call(
            m.AddLessonResponse, problem=self._problem, message=message, kind=kind, pinned=pinned
        )
        return answer.lesson or m.Lesson()

    def pin(self, lesson_id: int) -> m.Lesson:
        """It comes first in every brief."""
        return self._update(lesson_id, pinned=True)

    def unpin(self, lesson_id: int) -> m.Lesson:
        return self._update(lesson_id, pinned=False)

    def retire(self, lesson_id: int) -> m.Lesson:
        """It is in no brief."""
        return self._update(lesson_id, retired=True)

    def restore(self, lesson_id: int) -> m.Lesson:
        return self._update(lesson_id, retired=False)

    def _update(self, id: int, **change: bool) -> m.Lesson:
        answer = self._connection.call(
            m.UpdateLessonResponse, problem=self._problem, id=id, **change
        )
        return answer.lesson or m.Lesson()

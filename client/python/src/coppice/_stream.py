"""A stream that resumes from its cursor when the daemon comes back."""

import math
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from coppice._connection import Connection
from coppice._decode import decode
from coppice._encode import encode
from coppice._schema import Wire
from coppice.messages import Event

T = TypeVar("T")


class Stream(Iterator[T]):
    """Gives each item once and in order, over restarts of the daemon too.

    One that follows waits for a daemon that is down for as long as it takes. `cursor` is that of
    the last item given: pass it as `after` to go on in another process.
    """

    def __init__(
        self,
        connection: Connection,
        method: str,
        unpack: Callable[[Any], tuple[T, int]],
        after: int,
        **fields: Any,
    ) -> None:
        self.cursor = after
        self._connection = connection
        self._method = method
        self._unpack = unpack
        self._fields = fields
        self._call: Wire = None
        self._closed = False

    def __next__(self) -> T:
        patience = math.inf if self._fields["follow"] else None
        response = self._connection.retry(self._read, patience)
        if response is None:
            self._closed = True
            raise StopIteration
        item, self.cursor = self._unpack(decode(response))
        return item

    def _read(self) -> Wire:
        if self._call is None and not self._closed:
            fields = {"after_cursor": self.cursor, **self._fields}
            request = encode(f"{self._method}Request", fields)
            self._call = self._connection.send(self._method, request, timeout=None)
        try:
            return None if self._closed else next(self._call, None)
        except BaseException:
            # Also on Ctrl-C, which may have swallowed an item: the next read starts at the cursor.
            call, self._call = self._call, None
            call.cancel()
            if self._closed:
                return None
            raise

    def close(self) -> None:
        """Ends the iteration. Any thread may call it."""
        self._closed = True
        if (call := self._call) is not None:
            call.cancel()

    def __enter__(self) -> "Stream[T]":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def events(connection: Connection, problem: str, after: int, follow: bool) -> Stream[Event]:
    return Stream(
        connection,
        "StreamEvents",
        lambda response: (response.event, response.event.cursor),
        after,
        problem=problem,
        follow=follow,
    )

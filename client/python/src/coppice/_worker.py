"""The decorators that make a function a worker."""

import contextlib
import dataclasses
import functools
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, ParamSpec, TypeVar, overload

from coppice._client import Client
from coppice._connection import log
from coppice._encode import as_list
from coppice._perform import perform, wants_task
from coppice._running_worker import RunningWorker
from coppice._session import Offer, Session
from coppice.messages import Role

P = ParamSpec("P")
R = TypeVar("R")


class Worker(Generic[P, R]):
    """A function that can do the tasks of `worker: NAME`. Calling it still calls the function."""

    def __init__(self, function: Callable[P, R], offer: Offer) -> None:
        functools.update_wrapper(self, function, updated=())
        self.function = function
        self.name = offer.name
        self.role = offer.role
        self._offer = offer
        self._with_task = wants_task(function)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.function(*args, **kwargs)

    def start(
        self,
        server: Client | str | None = None,
        *,
        problems: Iterable[str] = (),
        identity: str | None = None,
    ) -> RunningWorker:
        """Works on threads of its own, and waits for a daemon that is down.

        For a token or TLS, pass a `Client`, or set the variables that one reads.
        It serves only the named `problems`, if any. A worker that is started again under its
        `identity` frees its old tasks at once, and not after their `lease_ttl`.
        """
        offer = dataclasses.replace(self._offer, problems=(*as_list(problems),), identity=identity)
        with contextlib.ExitStack() as stack:
            client = server if isinstance(server, Client) else stack.enter_context(Client(server))
            session = Session(client._endpoint, client.state, offer)
        do = functools.partial(perform, self.function, self._with_task)
        return RunningWorker(session, offer.slots, do)

    def run(
        self,
        server: Client | str | None = None,
        *,
        problems: Iterable[str] = (),
        identity: str | None = None,
    ) -> None:
        """As `start`, until Ctrl-C or SIGTERM. It then finishes its tasks, or on a second signal
        gives them back."""
        with _sigterm_as_ctrl_c(), self.start(server, problems=problems, identity=identity) as own:
            try:
                own.wait()
            except KeyboardInterrupt:
                log.warning("finishing the tasks in hand; a second signal gives them back")


class Decorator:
    def __init__(self, role: Role) -> None:
        self._role = role

    @overload
    def __call__(self, function: Callable[P, R], /) -> Worker[P, R]: ...

    @overload
    def __call__(
        self,
        /,
        *,
        name: str | None = None,
        slots: int = 1,
        labels: Iterable[str] = (),
        lease_ttl: float = 30,
    ) -> Callable[[Callable[P, R]], Worker[P, R]]: ...

    def __call__(
        self,
        function: Callable[..., Any] | None = None,
        /,
        *,
        name: str | None = None,
        slots: int = 1,
        labels: Iterable[str] = (),
        lease_ttl: float = 30,
    ) -> Any:
        """`name` is the function's by default. Each of the `slots` is a thread."""

        def decorate(function: Callable[P, R]) -> Worker[P, R]:
            if not callable(function):
                raise TypeError(f"{function!r} is no function; give a name as `name=`")
            own = getattr(function, "__name__", "")
            chosen = name or (own if own.isidentifier() else self._role)
            return Worker(
                function, Offer(self._role, chosen, slots, (*as_list(labels),), lease_ttl)
            )

        return decorate if function is None else decorate(function)


generator = Decorator("generate")
"""For a function from a `messages.Brief` to the whole of a new candidate."""
verifier = Decorator("verify")
"""For a function from a candidate's content to its score, or to a dict as in the result file."""
judge = Decorator("judge")
"""For a function from a `messages.Comparison` to the best of its candidates."""


@contextlib.contextmanager
def _sigterm_as_ctrl_c() -> Iterator[None]:
    on_main_thread = threading.current_thread() is threading.main_thread()
    if not on_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)

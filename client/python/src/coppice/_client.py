"""A daemon, and the problems that it has."""

import json
import os
import urllib.parse
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from coppice import _stream
from coppice._admin import Admin
from coppice._binary import command, flags
from coppice._connection import Connection
from coppice._definition import Content, StrPath, define
from coppice._endpoint import Endpoint, resolve
from coppice._errors import CommandError, CoppiceError
from coppice._search import Search
from coppice._stream import Stream
from coppice.messages import Event, ListProblemsResponse, SubmitProblemResponse, Summary

_MACHINERY_FAILED = 3


class Client:
    """Talks to the daemon at `server`: by default $COPPICE_SERVER, or else 127.0.0.1:7411.

    `server` is HOST:PORT or unix:PATH. The token is `token`, or is read from `token_file`. With
    `tls_ca`, the authority that signed the daemon's certificate, it speaks TLS; `tls_cert` and
    `tls_key` make that mutual. Without TLS, only `insecure` lets a token leave this machine. Each
    of these defaults to its variable, as $COPPICE_TLS_CA. A Unix socket has no TLS.

    While the daemon is down, a call is tried again for `patience` seconds; it takes effect once.
    Its workers and drivers keep answers in the folder `state` until they are delivered. A client
    is safe to share between threads.
    """

    def __init__(
        self,
        server: str | None = None,
        *,
        token: str | None = None,
        token_file: StrPath | None = None,
        tls_ca: StrPath | None = None,
        tls_cert: StrPath | None = None,
        tls_key: StrPath | None = None,
        insecure: bool | None = None,
        patience: float = 30,
        state: StrPath | None = None,
    ) -> None:
        endpoint = resolve(
            server,
            token=token,
            token_file=token_file,
            tls_ca=tls_ca,
            tls_cert=tls_cert,
            tls_key=tls_key,
            insecure=insecure,
        )
        self._open(endpoint, patience, state)

    def _open(self, endpoint: Endpoint, patience: float, state: StrPath | None) -> None:
        self._endpoint = endpoint
        self.server = endpoint.server
        if state is None:
            home = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
            state = Path(home, "coppice-python", urllib.parse.quote(self.server, safe=""))
        self.state = Path(state).absolute()
        self._connection = Connection(self._endpoint, patience)

    def submit(
        self,
        folder: StrPath | None = None,
        /,
        *,
        name: str | None = None,
        seeds: Content | Iterable[Content] = (),
        files: Mapping[str, Content] | None = None,
        candidates: int | None = None,
        max_cost: float | None = None,
        model: str | None = None,
        policy: str | None = None,
        random_seed: int | None = None,
        rescore: bool = False,
        **settings: Any,
    ) -> Search:
        """Starts a search, or updates the one of that name.

        Give a problem's folder or file, which the `coppice` binary reads; or `seeds`, `files` and
        the fields of `messages.Problem` as `settings`.
        """
        if folder is not None:
            refuse_beside_folder(seeds=seeds or None, files=files, **settings)
            words = flags(
                name=name, candidates=candidates, max_cost=max_cost, model=model, policy=policy
            )
            return self._submit_folder(folder, words + flags(seed=random_seed, rescore=rescore))
        definition = define(
            {"name": name, **settings},
            seeds,
            files or {},
            candidates=candidates,
            max_cost=max_cost,
            model=model,
            policy=policy,
            random_seed=random_seed,
        )
        definition.upload(self._connection)
        self._connection.call(SubmitProblemResponse, problem=definition.problem, rescore=rescore)
        return Search(self._connection, definition.problem.name, self.state)

    def _submit_folder(self, folder: StrPath, words: list[str], retries: int = 2) -> Search:
        # The binary does not wait for a daemon, and this does. Submitting twice changes nothing.
        self._connection.call(ListProblemsResponse, page_size=1)
        try:
            with self._endpoint.as_flags() as access:
                printed = command("submit", os.path.abspath(folder), *words, *access, "--json")
        except CommandError as error:
            if error.status != _MACHINERY_FAILED or retries == 0:
                raise
            return self._submit_folder(folder, words, retries - 1)
        return Search(self._connection, json.loads(printed)["name"], self.state)

    def search(self, name: str | None = None) -> Search:
        """The search of that name, which may be left out when there is only one."""
        if name is None:
            names = [summary.name for summary in self.summaries()]
            if not names:
                raise CoppiceError("no problem has been submitted", "problem_not_found")
            if len(names) > 1:
                raise CoppiceError(f"name one of: {', '.join(names)}", "invalid_request")
            name = names[0]
        search = Search(self._connection, name, self.state)
        search.summary()
        return search

    def summaries(self) -> list[Summary]:
        """Where each search stands, oldest first."""
        pages = self._connection.pages(ListProblemsResponse)
        return [summary for page in pages for summary in page.summaries]

    def stream_events(self, *, after: int = 0, follow: bool = True) -> Stream[Event]:
        """The events of all searches. With `follow` it never ends by itself."""
        return _stream.events(self._connection, "", after, follow)

    def admin(self) -> Admin:
        """For tokens, backups, checks, imports and deletions."""
        return Admin(self._connection)

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Client({self.server!r})"


def refuse_beside_folder(**values: object) -> None:
    if given := [name for name, value in values.items() if value is not None]:
        raise ValueError(f"{', '.join(given)}: with a folder, its problem.yaml says that")

"""What whoever looks after a daemon does: tokens, backups, checks, imports and deletions."""

import os
import secrets
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from coppice import messages as m
from coppice._connection import Connection
from coppice._decode import decode
from coppice._definition import StrPath
from coppice._encode import as_list, encode
from coppice._schema import Wire, wire_class

_PART_BYTES = 1 << 20


class Admin:
    """Get one from `Client.admin`. It needs an owner's token, or the daemon's Unix socket."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def create_token(
        self,
        name: str,
        role: m.AccessRole,
        *,
        namespaces: Iterable[str] = (),
        work: Iterable[m.Role] = (),
        rate: int = 0,
        secret: str | None = None,
        replace: bool = False,
    ) -> str:
        """Returns the secret, which cannot be had again. `rate` is in calls a second.

        From a database's first token on, every call over TCP needs one: this client's too.
        """
        token = {"name": name, "role": role, "calls_per_second": rate}
        limits = {"namespaces": as_list(namespaces), "work": as_list(work)}
        # Drawn here, so that a request whose answer was lost can be sent again.
        secret = secret or secrets.token_urlsafe(32)
        self._connection.call(
            m.CreateTokenResponse, token=token | limits, secret=secret, replace=replace
        )
        return secret

    def tokens(self) -> list[m.Token]:
        """By name, the revoked ones too."""
        return self._connection.call(m.ListTokensResponse).tokens

    def revoke_token(self, name: str) -> m.Token:
        return self._connection.call(m.RevokeTokenResponse, name=name).token or m.Token()

    def backup(self, file: StrPath, *, problem: str = "", force: bool = False) -> Path:
        """Writes the database, or one `problem` of it, to a file that appears whole or not at all.

        Only with `force` does it take the place of another.
        """
        file = Path(file).absolute()
        if not force and os.path.lexists(file):
            raise FileExistsError(f"{file} exists: pass force=True to replace it")
        request = encode("BackupRequest", {"problem": problem})
        descriptor, draft = tempfile.mkstemp(".draft", f".{file.name}.", file.parent)
        try:
            with open(descriptor, "wb") as output:

                def download() -> None:
                    output.seek(0)
                    output.truncate()
                    for part in self._connection.send("Backup", request, None):
                        output.write(part.data)

                self._connection.retry(download)
                output.flush()
                os.fsync(descriptor)
            return Path(draft).replace(file)
        finally:
            Path(draft).unlink(missing_ok=True)

    def check(self) -> m.CheckDatabaseResponse:
        """The database is sound if the answer has no `defects`."""
        answer: m.CheckDatabaseResponse = decode(self._patiently("CheckDatabase"))
        return answer

    def import_problem(self, file: StrPath) -> m.Summary:
        """Adds the problem of a file from `backup(file, problem=...)`."""

        def upload() -> Wire:
            with open(file, "rb") as source:
                parts = iter(lambda: source.read(_PART_BYTES), b"")
                requests = (wire_class("ImportProblemRequest")(data=part) for part in parts)
                return self._connection.send("ImportProblem", requests, None)

        summary: m.Summary = decode(self._connection.retry(upload).summary)
        return summary

    def delete_problem(self, name: str) -> int:
        """Removes a problem that is not running, for good. Returns the bytes that were freed."""
        return int(self._patiently("DeleteProblem", problem=name).freed_bytes)

    def _patiently(self, method: str, **fields: Any) -> Wire:
        """With no deadline, since the time that it takes grows with the database."""
        request = encode(f"{method}Request", fields)
        return self._connection.retry(lambda: self._connection.send(method, request, None))

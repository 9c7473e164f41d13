"""Delivers answers, and keeps each on disk until the daemon has it."""

import hashlib
import uuid
from pathlib import Path

from google.protobuf.message import DecodeError

from coppice._connection import Connection, log
from coppice._errors import BadTokenError, CoppiceError, ForbiddenError, UnavailableError
from coppice._schema import Wire, wire_class


class Outbox:
    """Any number may share a folder, since a report that arrives twice counts once."""

    def __init__(self, connection: Connection, folder: Path | None) -> None:
        self._connection = connection
        self._folder = folder

    def deliver(self, report: Wire) -> int:
        """Returns the id of the candidate that it made or judged."""
        file = self._keep(report)
        try:
            candidate_id = self._send(report)
        except CoppiceError as error:
            if file and isinstance(error, BadTokenError | ForbiddenError):
                log.warning("an answer waits in %s for a worker with a good token", file)
            # Sending it again would only be refused again.
            elif file and error.reason and not isinstance(error, UnavailableError):
                file.unlink(missing_ok=True)
            raise
        if file:
            file.unlink(missing_ok=True)
        return candidate_id

    def deliver_leftovers(self, patience: float | None = None) -> None:
        """Sends what a process that is gone could not."""
        for file in sorted(self._folder.glob("*.report")) if self._folder else ():
            try:
                self._send(
                    wire_class("ReportResultRequest").FromString(file.read_bytes()), patience
                )
                file.unlink(missing_ok=True)
            except FileNotFoundError:
                continue
            except (OSError, DecodeError, CoppiceError) as error:
                stops_all = isinstance(error, UnavailableError | BadTokenError)
                if stops_all or self._connection.closed.is_set():
                    raise
                # It stays: it may belong to another database, served at the same address.
                log.warning("%s cannot be delivered: %s", file, error)

    def _send(self, report: Wire, patience: float | None = None) -> int:
        send = self._connection.send
        return int(
            self._connection.retry(lambda: send("ReportResult", report), patience).candidate_id
        )

    def _keep(self, report: Wire) -> Path | None:
        if self._folder is None:
            return None
        file = self._folder / f"{hashlib.sha256(report.lease_token.encode()).hexdigest()}.report"
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = self._folder / f"{uuid.uuid4()}.draft"
            draft.write_bytes(report.SerializeToString())
            return draft.replace(file)
        except OSError as error:
            log.warning("answers are held in memory only: %s", error)
            self._folder = None
            return None

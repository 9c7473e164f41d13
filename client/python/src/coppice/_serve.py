"""A daemon of the package's own, which only this user can reach."""

import contextlib
import re
import socket
import tempfile
from collections.abc import Iterator
from pathlib import Path

from coppice._binary import Child, flags
from coppice._client import Client
from coppice._connection import Connection, log
from coppice._definition import StrPath
from coppice._endpoint import UNIX, Endpoint
from coppice._outbox import Outbox


@contextlib.contextmanager
def serve(folder: StrPath) -> Iterator[Client]:
    """Starts a daemon on a private Unix socket, with no workers, and gives a client for it.

    Its database is `coppice.db` in `folder`: a run's output folder, or a new one.
    """
    folder = Path(folder).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    with (
        private_address() as address,
        Child(["serve", *flags(db=folder / "coppice.db", listen=address)], log.debug) as child,
    ):
        while not listens(address):
            if child.ended.wait(0.005):
                raise child.failure()
        with OwnClient(address, folder) as client:
            with contextlib.closing(Connection(client._endpoint, patience=5)) as connection:
                Outbox(connection, client.state).deliver_leftovers()
            yield client


@contextlib.contextmanager
def private_address() -> Iterator[str]:
    # A socket's path holds 107 bytes, and is read as a URI.
    usable = re.fullmatch(r"[\w/.-]{1,80}", tempfile.gettempdir(), re.ASCII)
    with tempfile.TemporaryDirectory(prefix="coppice-", dir=None if usable else "/tmp") as folder:
        yield f"{UNIX}{folder}/socket"


def listens(address: str) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(address.removeprefix(UNIX)) == 0


class OwnClient(Client):
    """It reads no variable, since the credentials in those are for some other daemon."""

    def __init__(self, address: str, folder: Path, patience: float = 30) -> None:
        # The address differs from run to run, so undelivered answers stay with the database.
        self._open(Endpoint(address), patience, folder / "undelivered")

"""A daemon for the length of a `with` block."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from coppice._binary import Child, flags
from coppice._client import Client
from coppice._connection import Connection, log
from coppice._definition import StrPath
from coppice._outbox import Outbox

FREE_PORT = "127.0.0.1:0"


@contextlib.contextmanager
def serve(folder: StrPath) -> Iterator[Client]:
    """Starts a daemon on a free loopback port, with no workers, and gives a client for it.

    Its database is `coppice.db` in `folder`: a run's output folder, or a new one.
    """
    folder = Path(folder).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    with Child(["serve", *flags(db=folder / "coppice.db", listen=FREE_PORT)], log.debug) as child:
        while child.address is None:
            if child.ended.wait(0.005):
                raise child.failure()
        with client_for(child.address, folder) as client:
            with contextlib.closing(Connection(client.server, patience=5)) as connection:
                Outbox(connection, client.state).deliver_leftovers()
            yield client


def client_for(address: str, folder: Path, patience: float = 30) -> Client:
    """The port differs from run to run, so undelivered answers stay with the database."""
    return Client(address, patience=patience, state=folder / "undelivered")

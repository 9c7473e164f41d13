"""Faults to plant in a live soak, to see that its checks notice."""

import contextlib
import socket
import sqlite3
import time
import uuid

import network
from recorded import LAPSED, REPORTED, parse


class Plant:
    """Plants nothing. `caught_by` names the checks that must then fail."""

    caught_by = ()

    def __init__(self, cluster):
        self.cluster = cluster
        self.database = cluster.folder / "coppice.db"

    def before_daemon_dies(self):
        pass

    def while_daemon_is_down(self):
        pass

    def each_calm_second(self):
        pass


class LostCommits(Plant):
    """A disk that lies about fsync: the last second before a kill is gone."""

    caught_by = ("candidates", "paid_answers", "verdicts", "spend", "events", "refusals")

    def before_daemon_dies(self):
        self.earlier = sqlite3.connect(":memory:")
        with contextlib.closing(sqlite3.connect(self.database)) as connection:
            connection.backup(self.earlier)
        time.sleep(1)

    def while_daemon_is_down(self):
        with contextlib.closing(sqlite3.connect(self.database)) as connection:
            self.earlier.backup(connection)


class Amnesia(Plant):
    """The daemon forgets which requests and reports it has had."""

    caught_by = ("candidates", "spend")

    def while_daemon_is_down(self):
        with contextlib.closing(sqlite3.connect(self.database)) as connection, connection:
            connection.execute("DELETE FROM requests")
            connection.execute("DELETE FROM ledger")
            for id, record in connection.execute("SELECT id, record FROM leases").fetchall():
                if (lease := parse("records.v1.Lease", record)).state == REPORTED:
                    lease.state = LAPSED
                    change = "UPDATE leases SET record = ? WHERE id = ?"
                    connection.execute(change, [lease.SerializeToString(), id])


class Leaks(Plant):
    """A read that never ends, connections that stay open, and folders that nobody clears."""

    caught_by = ("descriptors", "scratch", "wal")

    def __init__(self, cluster):
        super().__init__(cluster)
        self.held = []

    def each_calm_second(self):
        if not self.held:
            self.held.append(reader := sqlite3.connect(self.database, isolation_level=None))
            reader.execute("BEGIN").execute("SELECT count(*) FROM events").fetchall()
        if len(self.held) < 300:
            address = (network.ADDRESSES["daemon"], 7411)
            self.held += [socket.create_connection(address) for _ in range(3)]
            (self.cluster.workers[0].state / "scratch" / uuid.uuid4().hex).mkdir()


PLANTS = {"lost-commits": LostCommits, "amnesia": Amnesia, "leaks": Leaks}

"""What the database holds once the daemon has stopped."""

import contextlib
import json
import re
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import stranger
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from grpc_tools import protoc
from harness import BINARY, ROOT

# Of `LeaseState`.
LAPSED, REPORTED = 2, 3

with tempfile.NamedTemporaryFile() as compiled:
    source = ROOT / "proto/coppice/records/v1/records.proto"
    assert protoc.main(["protoc", *stranger.includes, f"-o{compiled.name}", str(source)]) == 0
    files = descriptor_pb2.FileDescriptorSet.FromString(Path(compiled.name).read_bytes())
    descriptor_pool.Default().Add(files.file[0])


def parse(name, record):
    described = descriptor_pool.Default().FindMessageTypeByName(f"coppice.{name}")
    return message_factory.GetMessageClass(described).FromString(record)


def coppice(*words):
    return subprocess.run([BINARY, *map(str, words)], capture_output=True, text=True)


class Problem:
    def __init__(self, file, connection, progress):
        def rows(query):
            query += " WHERE problem_id = ?"
            return connection.execute(query, [progress.problem_id]).fetchall()

        self.summary = progress.summary
        exported = coppice("export", self.summary.name, "--db", file)
        assert exported.returncode == 0, exported.stderr
        self.candidates = {}
        for candidate in map(json.loads, exported.stdout.splitlines()):
            found = re.search(r"x = (\d+)", candidate.get("content", ""))
            self.candidates[candidate["id"]] = candidate | {"x": found and int(found[1])}
        self.verdicts = {}
        for candidate_id, record in rows("SELECT candidate_id, record FROM verdicts"):
            self.verdicts.setdefault(candidate_id, []).append(parse("v1.Verdict", record))
        self.events = [parse("v1.Event", row[0]) for row in rows("SELECT record FROM events")]
        self.ledger = rows("SELECT input_tokens, output_tokens, cost_usd FROM ledger")
        records = connection.execute("SELECT record FROM leases")
        leases = (parse("records.v1.Lease", record) for (record,) in records)
        self.leases = [lease for lease in leases if lease.problem_id == progress.problem_id]


class Recorded:
    def __init__(self, file):
        self.check = coppice("check", "--db", file)
        self.size = file.stat().st_size
        with contextlib.closing(sqlite3.connect(file)) as connection:
            records = connection.execute("SELECT name, record FROM problems").fetchall()
            self.problems = {
                name: Problem(file, connection, parse("records.v1.Progress", record))
                for name, record in records
            }

"""One short soak; and a fault for each of its checks, planted in a copy of what it left."""

import contextlib
import copy
import json
import shutil
import sqlite3
import subprocess
import sys

import pytest
from harness import BINARY, ROOT

sys.path.append(str(ROOT / "tests/soak"))
import checks
from levels import MIB, MOST_WAL
from recorded import Recorded, parse

PROBE = (
    "ip link add name b type bridge && nft add table ip t && bwrap --unshare-all --bind / / true"
)


def sql(script):
    return lambda database, _: database.executescript(script)


def rewrite(database, table, kind, change):
    for rowid, record in database.execute(f"SELECT rowid, record FROM {table}").fetchall():
        change(message := parse(kind, record))
        query = f"UPDATE {table} SET record = ? WHERE rowid = ?"
        database.execute(query, [message.SerializeToString(), rowid])


def overspend(database, _):
    def change(progress):
        progress.summary.spent.output_tokens += 1

    rewrite(database, "problems", "records.v1.Progress", change)


def lose_a_call_unaccounted(database, evidence):
    evidence["bills"].append(evidence["bills"][-1] | {"x": -1})
    database.execute("DELETE FROM leases")
    rewrite(
        database, "problems", "records.v1.Progress", lambda p: p.summary.ClearField("unaccounted")
    )


def grow(gauge, step):
    def plant(_, evidence):
        for number, sample in enumerate(evidence["samples"]):
            sample["members"]["verify-1"][gauge] += number * step

    return plant


LAST = "WHERE (problem_id, id) = (SELECT 2, max(id) FROM candidates WHERE problem_id = 2)"
VERDICT = "problem_id, candidate_id, record, logs"
# The check, a part of what it must say, and the fault.
FAULTS = [
    ("candidates", "is lost", sql(f"DELETE FROM candidates {LAST}")),
    (
        "candidates",
        "2 times",
        sql(
            "UPDATE texts SET content = (SELECT content FROM texts WHERE candidate_id = 2 "
            "AND problem_id = 1) WHERE candidate_id = 3 AND problem_id = 1"
        ),
    ),
    ("paid_answers", "is lost", sql("DELETE FROM candidates WHERE problem_id = 1 AND id > 2")),
    ("verdicts", "is lost", sql("DELETE FROM verdicts WHERE candidate_id = 2")),
    (
        "verdicts",
        "[1.0, 1.0]",
        sql(f"INSERT INTO verdicts ({VERDICT}) SELECT {VERDICT} FROM verdicts LIMIT 1"),
    ),
    ("spend", "in the summary", overspend),
    ("spend", "in the ledger", sql("UPDATE ledger SET cost_usd = cost_usd + 1e-6")),
    ("spend", "is unaccounted", lose_a_call_unaccounted),
    ("spend", "0 reserves", lose_a_call_unaccounted),
    ("events", "from 4 to 6", lambda _, seen: seen["followed"].pop(4)),
    ("events", "from 5 to 5", lambda _, seen: seen["followed"].insert(4, seen["followed"][4])),
    ("events", "0 events", sql("DELETE FROM events WHERE cursor % 2")),
    ("coppice_check", "exited with 1", sql("DELETE FROM texts WHERE candidate_id = 2")),
    ("cuts", "no packet", lambda _, seen: seen["cuts"][0].update(dropped=0)),
    ("memory", "verify-1", grow("memory", 8 * MIB)),
    ("descriptors", "descriptors", grow("descriptors", 20)),
    ("descriptors", "threads", grow("threads", 20)),
    ("scratch", "verify-1", grow("scratch", 5)),
    ("scratch", "verify-1", grow("cells", 10)),
    ("wal", "reached", lambda _, seen: seen["samples"][-1].update(wal=MOST_WAL + 1)),
    ("strays", "python3", lambda _, seen: seen["strays"].append({"name": "python3"})),
]


def test_a_short_soak_loses_nothing_and_each_check_catches_its_fault(tmp_path):
    if b"libasan" in subprocess.check_output(["ldd", BINARY]):
        pytest.skip("ASan holds on to freed memory, so that cannot stay level")
    shell = ["sh", "-c", f"PATH=$PATH:/usr/sbin:/sbin; {PROBE}"]
    probe = subprocess.run(["unshare", "-rn", *shell], capture_output=True, text=True)
    if probe.returncode != 0:
        pytest.skip(f"it needs user namespaces, iproute2 and nftables: {probe.stderr.strip()}")

    out = tmp_path / "soak"
    argv = [ROOT / "tests/soak/run", BINARY, "--kills=6", "--calm=6", "--seed=1", f"--out={out}"]
    env = {"PATH": "/usr/bin:/bin", "PYTHON": sys.executable}
    done = subprocess.run(argv, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr

    evidence, sound = json.loads((out / "evidence.json").read_text()), Recorded(out / "coppice.db")
    for number, (check, complaint, plant) in enumerate(FAULTS):
        seen, file = copy.deepcopy(evidence), tmp_path / f"{number}.db"
        shutil.copy(out / "coppice.db", file)
        with contextlib.closing(sqlite3.connect(file)) as database, database:
            plant(database, seen)
            changed = database.total_changes
        found = checks.defects(seen, Recorded(file) if changed else sound)
        assert any(complaint in line for line in found[check]), (check, complaint, found)

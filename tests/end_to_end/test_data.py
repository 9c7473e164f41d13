"""Backups, checks, moving and deleting problems, and a disk that fills."""

import os
import shutil
import sqlite3
import subprocess

import pytest
from harness import BINARY, Background, until
from stranger import Api
from web_site import Site


def busy(coppice, candidates=100_000):
    coppice.problem()
    coppice.serve()
    coppice("submit", "p", "--candidates", candidates)
    for role in ("generate", "verify"):
        coppice.start("worker", "--role", role)
    until(lambda: generated(coppice) >= 5)


def generated(coppice, *words):
    return coppice.json("status", *words)["counts"].get("generated", 0)


def test_a_backup_of_a_busy_daemon_is_sound_and_goes_on(coppice):
    busy(coppice)
    for name, words in {"by-rpc.db": (), "by-file.db": ("--db", "daemon.db")}.items():
        before = generated(coppice)
        coppice("backup", name, *words)
        assert before <= generated(coppice, "--db", name) <= generated(coppice)
        assert coppice("check", "--db", name).stdout.startswith("sound: 1 problem")
    coppice("check")
    assert "--force" in coppice("backup", "by-rpc.db", status=2).stderr
    assert "in use" in coppice("backup", "daemon.db", "--force", status=2).stderr
    assert "part of a database" in coppice("backup", "daemon.db-wal", "--force", status=2).stderr
    for name in ("q", ""):
        coppice("backup", "none.db", "--problem", name, status=2)
    assert not list(coppice.folder.glob("none.db*"))

    more = generated(coppice, "--db", "by-rpc.db") + 3
    coppice("cancel")
    # Its leases are those of workers that will never report to it.
    copy = coppice.start("serve", "--db", "by-rpc.db", "--listen", "127.0.0.1:0")
    coppice.env["COPPICE_SERVER"] = copy.said(r"db on (\S+)\n")[1]
    for role in ("generate", "verify"):
        coppice.start("worker", "--role", role, "--slots", 4)
    until(lambda: generated(coppice) >= more)


@pytest.mark.parametrize("stand_in", ["empty", "backup.db"])
def test_a_log_is_neither_lost_nor_applied_to_another_file(coppice, stand_in):
    daemon = coppice.serve()
    coppice("backup", "backup.db")
    Api(coppice.address).submit()
    daemon.kill()
    daemon.wait()
    database = coppice.folder / "daemon.db"
    own = database.read_bytes()
    database.write_bytes(b"" if stand_in == "empty" else (coppice.folder / stand_in).read_bytes())
    refused = coppice("serve", "--db", database, "--listen", "127.0.0.1:0", status=3)
    assert "emptied or replaced" in refused.stderr
    if stand_in == "empty":
        assert "is empty" in coppice("check", database, status=1).stdout
    database.write_bytes(own)
    assert coppice("check", database).stdout.startswith("sound: 1 problem")


DAMAGE = {
    "DELETE FROM candidates WHERE id = 3": "#3 is missing",
    "DELETE FROM texts WHERE candidate_id = 2": "#2 has no content",
    "UPDATE texts SET content = "
    "CAST(substr(content, 1, 20) || 'X' || substr(content, 22) AS BLOB)": "compressed data",
    "UPDATE candidates SET status = 1 WHERE id = 2": "#2 differs",
    "UPDATE verdicts SET record = x'ff'": "Verdict is damaged",
    "DELETE FROM events WHERE cursor < 4": "its events tell of",
    "DELETE FROM leases WHERE id > 3": "leases gave",
    "INSERT INTO ledger VALUES (1, 999, 1, 1, 1, 1)": "ledger",
    "INSERT INTO regions VALUES (9, 1, 1)": "belong to no problem",
    "DELETE FROM chunks": "is damaged",
    "DELETE FROM blobs": "is missing",
}


def test_check_names_each_kind_of_damage(coppice):
    coppice.problem()
    coppice.run("--candidates", 5)
    sound, damaged = coppice.folder / "out/coppice.db", coppice.folder / "damaged.db"
    coppice("check", "--db", sound)
    for sql, said in DAMAGE.items():
        coppice("backup", damaged, "--db", sound, "--force")
        with sqlite3.connect(damaged) as file:
            file.execute(sql)
        assert said in coppice("check", "--db", damaged, status=1).stdout, sql
    assert "damaged" in coppice("import", damaged, "--db", "new.db", status=2).stderr

    whole = sound.read_bytes()
    for content in (whole[: len(whole) // 2], whole[:-20_000] + b"\1" * 20_000, b"text" * 100):
        damaged.write_bytes(content)
        assert coppice.json("check", "--db", damaged, status=1)["defects"]


def test_a_problem_moves_whole_and_goes_on(coppice, model):
    model.script = lambda _: "```python\nraise KeyError('the cause')\n```"
    coppice.problem("x = 1\n", generators=[{"mutate": {}}, {"model": "m"}])
    coppice.run("--candidates", 6)
    coppice("note", "keep this", "--db", "out")
    coppice.serve()
    api = Api(coppice.address)
    api.submit("other")
    api.worker("ROLE_GENERATE").propose("x = 1")

    coppice("import", "out")
    assert "already" in coppice("import", "out", status=2).stderr
    for words in (["export"], ["status", "--json"], ["decisions", "--json"], ["show", "2"]):
        here, there = (coppice(words[0], "p", *words[1:], *to) for to in ([], ["--db", "out"]))
        assert without_times(here.stdout) == without_times(there.stdout)
    assert "the cause" in coppice("memory", "p", "--search", "cause").stdout
    coppice("submit", "p", "--candidates", 9)
    for role in ("generate", "verify"):
        coppice.start("worker", "--role", role)
    assert coppice.finished("p")["counts"]["generated"] == 9
    coppice("check")
    assert "name one" in coppice("import", "daemon.db", "--db", "back.db", status=2).stderr
    coppice("import", "daemon.db", "other", "--db", "back.db")
    coppice("check", "--db", "back.db")
    assert api.reason("ImportProblem", [{"data": "AAAA" * 100}]) == "INVALID_REQUEST"


def without_times(text):
    return [line for line in text.splitlines() if "update_time" not in line]


def test_deleting_gives_the_room_back_and_spares_what_is_shared(coppice):
    daemon = coppice.serve()
    api = Api(coppice.address)
    api.submit("kept", files={"shared": "both"})
    api.submit(files={"shared": "both", "own": os.urandom(400_000).hex()})
    api.AddLesson(problem="p", message="forget me")
    contents = (f"x = '{os.urandom(1000).hex()}'" for _ in range(2500))
    api.SubmitCandidates({"candidate": {"problem": "p", "content": each}} for each in contents)
    worker = api.worker("ROLE_VERIFY")
    lease = worker.acquire()
    assert "pause or cancel" in coppice("delete", "p", "--yes", status=2).stderr
    coppice("pause", "p")
    assert "--yes" in coppice("delete", "p", status=2).stderr

    def size():
        return sum(file.stat().st_size for file in coppice.folder.glob("daemon.db*"))

    before = size()
    coppice("delete", "p", "--yes")
    assert size() < 500_000 < 4_000_000 < before
    assert api.reason("ReleaseTask", lease_token=lease.token) == "LEASE_NOT_FOUND"
    assert [each.event.HasField("problem_deleted") for each in api.StreamEvents()] == [False, True]
    api.submit()
    assert not api.ListLessons(problem="p", query="forget").lessons
    daemon.kill()
    coppice.serve()
    assert coppice("check").stdout.startswith("sound: 2 problems, 0 candidates")


def test_on_a_full_disk_it_reads_and_goes_on_when_there_is_room(coppice):
    small = coppice.folder / "small"
    small.mkdir()
    line = 'mount -t tmpfs -o size=16m tmpfs small && exec "$0" "$@"'
    argv = [shutil.which("unshare"), "-rm", "sh", "-c", line, BINARY, "serve"]
    argv += ["--db", "small/d.db", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"]
    daemon = Background(argv, coppice.folder / "log", cwd=coppice.folder, env=coppice.env)
    coppice.started.append(daemon)
    coppice.env["COPPICE_SERVER"] = daemon.said(r"d.db on (\S+)\n")[1]
    site = Site(f"http://{daemon.said(r'HTTP on ([0-9.:]+)')[1]}/")
    coppice.problem()
    coppice("submit", "p", "--candidates", 100_000)
    filler = f"/proc/{daemon.pid}/root{small}/filler"
    with pytest.raises(subprocess.CalledProcessError):
        subprocess.run(["dd", "if=/dev/zero", f"of={filler}", "bs=4k", "count=5000"], check=True)
    for role in ("generate", "verify"):
        coppice.start("worker", "--role", role)

    daemon.said("writes are refused.*full")
    assert "full" in coppice("note", "x" * 900, status=3).stderr
    assert site.open("healthz").status == 503
    assert b"coppice_storage_ok 0" in site.open("metrics").read()
    stuck = generated(coppice)
    coppice("check")
    os.remove(filler)
    until(lambda: generated(coppice) > stuck + 3)
    assert site.open("healthz").status == 200
    coppice("check")

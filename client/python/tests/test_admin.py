import os
import sqlite3
from pathlib import Path

import coppice
import pytest
from support import settled, submit


def reason(call, *arguments, **settings):
    with pytest.raises(coppice.CoppiceError) as caught:
        call(*arguments, **settings)
    return caught.value.reason


def test_tokens_are_made_listed_and_revoked():
    with coppice.serve("out") as client:
        admin = client.admin()
        first = admin.create_token("w", "worker", namespaces=["a"], work=["judge"], rate=5)
        assert reason(admin.create_token, "w", "reader") == "wrong_state"
        (token,) = admin.tokens()
        assert (token.role, token.namespaces, token.work) == ("worker", ["a"], ["judge"])
        assert (token.calls_per_second, token.revoke_time) == (5, None)
        assert admin.create_token("w", "reader", replace=True) != first
        assert admin.revoke_token("w").revoke_time == admin.tokens()[0].revoke_time is not None
        assert reason(admin.revoke_token, "nobody") == "token_not_found"


def test_a_backup_is_a_database_and_replaces_no_file_unasked(client, verifying):
    settled(submit(client), 1)
    Path("copy").mkdir()
    admin = client.admin()
    file = admin.backup("copy/coppice.db")
    with pytest.raises(FileExistsError):
        admin.backup(file)
    assert reason(admin.backup, file, problem="q", force=True) == "problem_not_found"
    assert os.listdir("copy") == ["coppice.db"]
    with coppice.serve("copy") as other:
        assert other.search("p").best().score == 1
        checked = other.admin().check()
    assert (checked.defects, checked.problem_count, checked.candidate_count) == ([], 1, 1)


def test_check_names_a_defect(client, verifying):
    settled(submit(client, seeds=["x = 1", "x = 2"]), 2)
    Path("copy").mkdir()
    with sqlite3.connect(client.admin().backup("copy/coppice.db")) as connection:
        connection.execute("DELETE FROM texts WHERE candidate_id = 1")
    connection.close()
    with coppice.serve("copy") as other:
        assert other.admin().check().defects


def test_a_problem_moves_to_another_daemon(client, verifying):
    data = os.urandom(3 << 20)
    search = submit(client, files={"data": data})
    settled(search, 1)
    admin = client.admin()
    assert reason(admin.delete_problem, "p") == "wrong_state"
    search.pause()
    file = admin.backup("p.db", problem="p")
    assert admin.delete_problem("p") > len(data) // 2
    assert client.summaries() == []

    with coppice.serve("other") as other:
        assert other.admin().import_problem(file).name == "p"
        assert other.search("p").best().content == "x = 1"
        assert reason(other.admin().import_problem, file) == "wrong_state"
        assert reason(other.admin().import_problem, __file__) == "invalid_request"
        with pytest.raises(FileNotFoundError):
            other.admin().import_problem("missing")

"""The owner's commands."""

import json

import pytest
from harness import VERIFIER, program
from scripted_model import fenced

DB = ("--db", "out")


@pytest.fixture
def search(coppice, model):
    """Runs up to so many candidates. Unscripted, the one with the id N scores N."""
    coppice.problem(search={"policy": "refine"})
    return lambda total, status=0: coppice.run("--model", "m", "--candidates", total, status=status)


def test_a_veto_is_recorded_and_changes_the_winner(coppice, search):
    search(3)
    coppice("veto", 3, "--descendants", "--who", "owner", "--why", "it cheats", *DB)
    assert search(3)["best"]["id"] == 2 and coppice.read("out/best.py") == program(2)
    decision = coppice.json("decisions", *DB)
    assert (decision["who"], decision["why"], decision["affected"]) == ("owner", "it cheats", 2)
    assert decision["create_time"]
    coppice("overrule", 3, "--descendants", *DB)
    assert search(3)["best"]["id"] == 4


def test_notes_bans_pins_and_added_candidates_reach_the_generators(coppice, model, search):
    model.play("Approach: lookup table\n" + fenced(program(99)))
    search(1)
    coppice("note", "Stay below fifty.", *DB)
    coppice("ban", "Lookup Table", *DB)
    coppice("add", coppice.write("mine.py", program(-7)), *DB)
    assert search(1)["best"]["id"] == 1
    coppice("pin", 3, *DB)
    search(2)
    for told in ("Stay below fifty.", "lookup table", "x = -7"):
        assert told.lower() in model.prompt(-1).lower()
    coppice("unban", "lookup table", *DB)
    assert search(2)["best"]["score"] == 99


def test_a_run_waits_for_its_sign_off(coppice, search):
    coppice.problem(search={"policy": "refine"}, selection={"sign_off": True})
    assert search(2, status=4)["best"]["unapproved"]
    coppice("reject", *DB)
    assert search(2, status=4)["best"]["id"] == 2
    coppice("approve", "--why", "read it", *DB)
    assert search(2)["state"] == "finished"
    assert "read it" in coppice("selection", *DB).stdout


def test_a_person_chooses(coppice, search):
    coppice.problem(selection={"by": ["confirm", "human"]})
    search(2, status=4)
    coppice("choose", 1, *DB)
    assert search(2)["best"]["id"] == 1


def test_a_fork_goes_on_from_its_candidate(coppice, model, search):
    search(3)
    coppice("fork", 2, "--as", "other", *DB)
    words = ("--name", "other", "--db", "out/coppice.db", "--model", "m", "--candidates", 1)
    summary = coppice.json("run", "p", *words)
    assert summary["forked_from"] == {"problem": "p", "candidate_id": 2}
    assert [each["content"] for each in coppice.export("other", *DB)] == [program(2), program(5)]
    assert coppice.json("status", "p", *DB)["counts"]["generated"] == 3


def test_reverify_shows_the_new_ranking_and_calls_no_model(coppice, model, search):
    search(3)
    coppice.write(
        "p/verify.py", VERIFIER.replace('found["x"]}', '-found["x"], "valid": found["x"] < 4}')
    )
    ranking = coppice.json("reverify", "p", *DB)["ranking"]
    ranks = [(row["id"], row["before"]["rank"], row["after"].get("rank")) for row in ranking]
    assert ranks == [(1, 4, 1), (2, 3, 2), (3, 2, 3), (4, 1, None)]
    assert coppice.read("out/best.py") == program(1.0)
    assert search(3)["best"]["id"] == 1 and len(model.requests) == 3


def test_reverify_applies_the_gates_as_they_now_are(coppice):
    patching = {
        "candidate": {"kind": "patch"},
        "generators": [{"command": "sed -i s/1.0/9/ seed.py"}],
        "stages": [{"command": ["python3", "verify.py", "seed.py"]}],
        "budget": {"candidates": 1},
    }
    coppice.problem(**patching, repository={"unprotected": ["seed.py"]})
    assert coppice.run()["best"]["score"] == 9
    for rule, best in ("protected", 1), ("unprotected", 9):
        coppice.problem(**patching, repository={rule: ["seed.py"]})
        coppice("reverify", "p", *DB)
        assert coppice.json("status", *DB)["best"]["score"] == best
        assert ("protected_path" in coppice("show", 2, "--json", *DB).stdout) == (best == 1)


def test_a_live_daemon_is_steered_and_a_mistake_records_nothing(coppice):
    coppice.problem(generators=[])
    coppice.serve()
    coppice("submit", "p")
    assert "9" in coppice("veto", 9, status=2).stderr
    assert "pending" in coppice("pin", 1, status=2).stderr
    coppice("veto", "#1")
    decisions = map(json.loads, coppice("decisions", "--json").stdout.splitlines())
    assert [(each["id"], each["kind"]) for each in decisions] == [(1, "veto")]

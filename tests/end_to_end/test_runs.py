"""`coppice run`: its endings, its warnings, and what survives an interruption."""

import signal
import sqlite3
import subprocess
import uuid
from contextlib import closing

import pytest
from harness import STAGE, VERIFIER, processes_with, program, until
from scripted_model import fenced


def test_a_seed_repeats_a_run_exactly(coppice):
    coppice.problem("x = -(2.0 - 7) * (2.0 - 7) + 1.5\n")

    def history(seed, out):
        coppice("run", "p", "--out", out, "--seed", seed, "--workers", 1, "--candidates", 15)
        return [
            (c["parent_ids"], c["content"], c.get("score")) for c in coppice.export("--db", out)
        ]

    assert history(4, "a") == history(4, "b") != history(5, "c")


def test_a_larger_total_reopens_a_finished_search(coppice, model):
    coppice.problem()
    for total, calls in [(2, 2), (2, 2), (5, 5)]:
        summary = coppice.run("--model", "m", "--candidates", total)
        assert summary["counts"]["generated"] == len(model.requests) == calls


def test_the_target_ends_it(coppice, model):
    coppice.problem(objective={"target": 3})
    assert coppice.run("--model", "m", "--workers", 1)["stop_reason"] == "target"
    assert len(model.requests) == 2


def test_a_failed_seed_is_repaired_or_nothing_passes(coppice, model):
    coppice.problem(program("1 / 0"))
    assert "best" not in coppice.run("--model", "m", "--candidates", 0, status=1)
    assert coppice.run("--model", "m", "--candidates", 1)["best"]["score"] == 2
    assert "ZeroDivisionError" in model.prompt(0)


def test_a_seed_without_the_metric_costs_nothing(coppice, model):
    coppice.problem(objective={"metric": "scroe"})
    error = coppice("run", "p", "--model", "m", status=2).stderr
    assert "`scroe`" in error and "score" in error and model.requests == []


def test_a_verifier_that_ignores_the_candidate_is_warned_of(coppice):
    coppice.problem(
        stages=[{"command": """: {candidate}; echo '{"score": 1}' > $COPPICE_RESULT"""}]
    )
    assert "ignoring the candidate" in coppice("run", "p", "--candidates", 10).stderr


def test_a_changed_verifier_is_named_and_its_scores_never_mixed(coppice, model):
    coppice.problem()
    words = ("--model", "m", "--candidates", 3, "--workers", 1)
    coppice.run(*words)
    coppice.write("p/verify.py", VERIFIER.replace('found["x"]', '-found["x"]'))
    assert "verify.py" in coppice("run", "p", "--out", "out", *words, status=2).stderr
    best = coppice.run(*words, "--rescore")["best"]
    assert (best["id"], best["score"]) == (1, -1)
    assert [c["score"] for c in coppice.export()] == [-1, -2, -3, -4]
    assert (len(model.requests), coppice.read("out/best.py")) == (3, program(1.0))


def test_files_that_no_verifier_reads_may_change(coppice):
    generators = [{"command": "sh agent.sh {output}"}]
    for x, ignored in [(2, []), (3, ["notes.md"])]:
        files = {"notes.md": str(x), "agent.sh": f"sed s/1.0/{x}/ seed.py > $1"}
        coppice.problem(files=files, generators=generators, ignore=ignored)
        assert coppice.run("--candidates", x - 1)["best"]["score"] == x


def test_resuming_without_the_model_is_warned_of(coppice, model):
    coppice.problem()
    coppice("run", "p", "--model", "m", "--candidates", 1)
    assert "last time it had --model m" in coppice("run", "p", "--candidates", 2).stderr


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("python3 /srv/verify.py {candidate}", "`paths`"),
        ("python3 ../verify.py {candidate}", "outside"),
        ("python3 verify.py {candiate}", "{candiate}"),
        (["python3 verify.py {candidate}"], "each word"),
    ],
)
def test_a_command_that_could_never_work_costs_nothing(coppice, command, said):
    coppice.problem(stages=[{"command": command}])
    assert said in coppice("run", "p", "--model", "m", status=2).stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_no_process_and_loses_no_paid_answer(coppice, model, stop):
    mark = str(uuid.uuid4())
    gate = coppice.write("gate/closed", "")
    coppice.problem(stages=[STAGE | {"paths": [str(gate.parent)]}])
    waiter = f"while [ -e {gate} ]; do sleep 0.1; done # {mark}"
    model.play(fenced(program(5)), fenced(program(f"9 + __import__('os').system({waiter!r})")))
    words = ("--model", "m", "--candidates", 2, "--workers", 1)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        run = coppice.start("run", "p", "--out", "out", *words)
        until(lambda: processes_with(mark))
        run.send_signal(stop)
        run.wait()
        assert bystander.poll() is None
    until(lambda: not processes_with(mark))
    if stop != signal.SIGKILL:
        assert run.returncode == 128 + stop and "same command again" in run.log.read_text()
        assert coppice.read("out/best.py") == program(5)
    gate.unlink()
    assert (coppice.run(*words)["best"]["score"], len(model.requests)) == (9, 2)


def test_a_call_in_flight_gets_a_moment_after_ctrl_c(coppice, model):
    coppice.problem()
    model.script = model.hang
    run = coppice.start("run", "p", "--out", "out", "--model", "m", "--workers", 1)
    until(lambda: model.requests)
    run.send_signal(signal.SIGINT)
    run.said("calls in flight")
    model.released.set()
    run.wait()
    assert [c["content"] for c in coppice.export()] == [program(1.0), program(2)]


def test_a_database_in_use_is_named(coppice, model):
    coppice.problem()
    model.script = model.hang
    coppice.start("run", "p", "--out", "out", "--model", "m")
    until(lambda: model.requests)
    assert "out/coppice.db" in coppice("run", "p", "--out", "out", status=3).stderr
    assert coppice.json("status", "--db", "out")["state"] == "running"


def test_a_newer_database_is_refused_untouched(coppice):
    coppice.problem()
    coppice.run("--candidates", 0)
    path = coppice.folder / "out/coppice.db"
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 999")
    before = path.read_bytes()
    assert "newer" in coppice("run", "p", "--out", "out", status=3).stderr
    assert path.read_bytes() == before


AGENT = """\
import json, os, sys
brief, prompt = json.load(open(sys.argv[1])), open(sys.argv[2]).read()
assert brief["statement"] in prompt
open(sys.argv[3], "w").write(brief["parents"][0]["content"].replace("x = ", "x = 2 * "))
json.dump({"cost_usd": 0.25}, open(os.environ["COPPICE_USAGE"], "w"))
"""


def test_any_command_can_generate(coppice):
    command = ["python3", "agent.py", "{brief}", "{prompt}", "{output}"]
    coppice.problem(files={"agent.py": AGENT}, generators=[{"command": command}])
    summary = coppice.run("--candidates", 2, "--workers", 1)
    assert (summary["best"]["score"], summary["spent"]["cost_usd"]) == (4, 0.5)


def test_a_command_that_keeps_failing_pauses_the_search(coppice):
    coppice.problem(generators=[{"command": "echo log in first >&2; exit 1"}], stop={"faults": 2})
    assert "log in first" in coppice("run", "p", status=3).stderr

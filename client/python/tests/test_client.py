import dataclasses
import threading
from datetime import datetime, timedelta, timezone
from pathlib import Path

import coppice
import pandas
import pytest
from coppice import _connection, messages
from support import BINARY, VERIFIER, settled, submit, until, write_folder


def reason(call, *arguments, **keywords):
    with pytest.raises(coppice.CoppiceError) as caught:
        call(*arguments, **keywords)
    return caught.value.reason


def test_values_are_stored_with_their_files(client):
    Path("tool").write_text("#!/bin/sh\n")
    Path("tool").chmod(0o755)
    large = bytes(range(256)) * 10_000
    search = submit(
        client,
        files={"data/large.bin": large, "empty": "", "tool": Path("tool")},
        stages={"worker": "number", "private": "data", "timeout": timedelta(minutes=2)},
        objective=messages.Objective(goal="minimize", target=0),
        generators=[{"model": "small"}, "mutate"],
        random_seed=0,
    )
    problem = search.problem()
    assert [each.name for each in problem.generators] == ["small", "mutate"]
    assert (problem.objective.goal, problem.objective.target) == ("minimize", 0)
    assert (problem.stages[0].timeout, problem.stages[0].threshold) == (120, None)
    assert problem.search.seed == 0
    assert [file.path for file in problem.files if file.executable] == ["tool"]
    with search.driver(verifier="number") as driver:
        files = driver.ask().files()
    assert (files["data/large.bin"], files["empty"]) == (large, b"")
    assert abs(datetime.now(timezone.utc) - search.summary().create_time) < timedelta(hours=1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"budgett": {}}, "budgett: unknown key; try `budget`"),
        ({"objective": {"goal": "up"}}, "objective.goal: 'up' is not one of maximize, minimize"),
        ({"stages": [{"timeout": "30s"}]}, r"stages\[0\].timeout: must be seconds"),
        ({"budget": {"candidates": "many"}}, "budget.candidates: cannot be 'many'"),
        ({"generators": {"worker": "w", "mutate": {}}}, "cannot go with `worker`"),
        ({"files": {"../up": ""}}, "cannot be a path within the problem"),
    ],
)
def test_wrong_values_are_named_before_anything_is_sent(settings, message):
    with coppice.Client(patience=0) as nowhere, pytest.raises(ValueError, match=message):
        submit(nowhere, **settings)


def test_errors_carry_the_reason(client, verifying):
    assert reason(client.search) == "problem_not_found"
    assert reason(submit, client, statement="") == "invalid_problem"
    search = submit(client, seeds=[], candidate={"suffix": ".py"})
    assert reason(client.search, "q") == "problem_not_found"
    assert reason(search.best) == "nothing_passed"
    assert reason(search.candidate, 9) == "candidate_not_found"
    assert reason(search.owner().add, "x" * (33 << 20)) == "too_large"
    settled(search, search.owner().add("x = 2").candidate_id)
    assert reason(submit, client, objective={"goal": "minimize"}) == "scoring_changed"
    with pytest.raises(coppice.UnavailableError, match=r"no daemon answers at 127\.0\.0\.1:1"):
        coppice.Client(patience=0.1).summaries()


def test_a_folder_is_submitted_and_reverified(client, daemon, processes):
    processes.start(BINARY, "worker", "--role=verify", f"--server={daemon.address}", "--state=w")
    folder = write_folder("generators: []")
    search = client.submit(folder, candidates=7)
    assert (search.name, client.search().summary().budget.candidates) == ("from-file", 7)
    assert settled(search, 1).score == 1
    (folder / "verify.py").write_text(VERIFIER.replace(": score", ": 10 * score"))
    assert search.reverify(folder).best.score == 10
    assert search.candidate(1).previous.score == 1

    with pytest.raises(coppice.CommandError, match="the nearest is `budget`") as caught:
        client.submit(write_folder("budgett: {}"))
    assert caught.value.status == 2
    with pytest.raises(ValueError, match="statement: with a folder"):
        client.submit(folder, statement="Another.")


def test_reading_hides_the_pages(client, verifying):
    search = submit(client, seeds=[f"x = {x}" for x in range(3)])
    owner = search.owner()
    # A page holds about 2 MiB.
    for parent in range(3, 8):
        owner.add(f"{'y' * 900_000} = {parent}", parent_ids=[parent])
    owner.add("x = broken")
    settled(search, 9)
    assert [each.id for each in search.candidates()] == [*range(1, 10)]
    assert [each.id for each in search.lineage()] == [8, 7, 6, 5, 4, 3]
    assert [each.score for each in search.candidates(order="best", limit=2)] == [7, 6]
    assert [each.id for each in search.candidates(status="failed", content=False)] == [9]
    assert search.members(search.populations()[0].name)[0].candidate_id > 0
    assert isinstance(search.signal_quality(), list)

    table = pandas.DataFrame(search.records()).set_index("id")
    assert (table["score"].idxmax(), table["metrics.score"].sum()) == (8, 28)
    assert table["score"].isna().tolist() == [False] * 8 + [True]
    assert table.loc[9, "failure_kind"] == "crash"
    assert table["create_time"].dt.tz is not None


def test_steering_and_selecting(client, verifying):
    search = submit(client, seeds=["x = 1", "x = 2"], candidates=0)
    assert search.wait().stop_reason == "budget"
    assert search.raise_budget(candidates=5).state == "running"
    with pytest.raises(TimeoutError):
        search.wait(0.01)
    assert search.pause("lunch").state_message == "lunch"
    assert search.resume().state == "running"

    selection = search.select("confirm", finalists=2)
    assert (selection.state, selection.winner_id) == ("decided", 2)
    assert [(trial.kind, trial.score) for trial in search.trials()] == [("rerun", 2)]
    assert search.selections()[-1] == search.selection() == selection

    before = search.problem()
    search.reverify()
    until(lambda: search.show(2).verdicts[-1].verifier_version == 2)
    assert search.problem() == before
    assert search.cancel().stop_reason == "cancelled"
    with pytest.raises(dataclasses.FrozenInstanceError):
        selection.winner_id = 1


def test_memory(client):
    memory = submit(client).memory()
    lesson = memory.add("numpy is not installed")
    memory.add("loops are slow", kind="ruled_out")
    assert [each.id for each in memory.lessons("numpy")] == [lesson.id]
    assert memory.pin(lesson.id).pinned
    assert not memory.unpin(lesson.id).pinned
    memory.retire(lesson.id)
    assert (len(memory.lessons()), len(memory.lessons(include_retired=True))) == (1, 2)
    assert not memory.restore(lesson.id).retired


def test_a_change_whose_answer_is_lost_takes_effect_once(client, daemon, monkeypatch):
    search = submit(client)
    send = _connection.Connection.send

    def lose_the_answer(*arguments):
        monkeypatch.setattr(_connection.Connection, "send", send)
        send(*arguments)
        daemon.kill()
        try:
            return send(*arguments)
        finally:
            threading.Thread(target=daemon.start).start()

    monkeypatch.setattr(_connection.Connection, "send", lose_the_answer)
    assert search.owner().add("x = 2").candidate_id == 2
    assert len(search.candidates()) == 2

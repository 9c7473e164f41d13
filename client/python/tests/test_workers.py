import signal
import threading
import time
from pathlib import Path

import coppice
import pytest
from support import number, settled, submit, until

SLOW_GENERATOR = """
import coppice, os, time

@coppice.generator
def mine(brief, task):
    print("started")
    while not os.path.exists("go"):
        time.sleep(0.01)
    task.spend(cost_usd=2)
    return "x = 5"

mine.run({address!r})
"""


def test_generator_verifier_and_judge(client):
    @coppice.generator(slots=2)
    def mine(brief, task):
        task.spend(input_tokens=10, cost_usd=0.5)
        content = f"x = {number(brief.parents[0].content) + task.id}"
        return {"content": content, "idea": "Add.", "transcript": {"reply": "Here."}}

    @coppice.judge
    def modest(comparison):
        return min(comparison.candidates, key=lambda each: number(each.content))

    vote = {"by": {"vote": {"judge": {"worker": "modest"}, "votes": 1}}}
    search = submit(client, generators={"worker": "mine"}, candidates=5, selection=vote)
    with mine.start(client), modest.start(client), coppice.verifier(number).start(client):
        summary = search.wait()
    assert (summary.counts.passed, summary.spent.input_tokens) == (5, 50)
    assert summary.best.id == search.trials()[0].chosen_id == 1
    shown = search.show(2)
    assert (shown.candidate.idea, shown.transcript.reply) == ("Add.", "Here.")


def test_a_broken_generator_pauses_the_search_and_its_spend_counts(client, verifying):
    answers = [lambda: 1 / 0, lambda: None]

    @coppice.generator
    def mine(brief, task):
        task.spend(cost_usd=1)
        return answers.pop(0)()

    search = submit(client, generators={"worker": "mine"})
    with mine.start(client):
        summary = search.wait()
    assert (summary.counts.generated, summary.spent.cost_usd) == (0, 2)
    faults = [
        e.attempt_failed.fault for e in search.stream_events(follow=False) if e.attempt_failed
    ]
    assert [each.kind for each in faults] == ["transient", "fatal"]
    assert "ZeroDivisionError" in faults[0].message


def test_heartbeats_keep_a_long_task_and_say_when_it_is_unwanted(client):
    tasks = []

    @coppice.verifier(name="number", slots=2, lease_ttl=2)
    def slow(content, task):
        tasks.append(task)
        return until(lambda: task.unwanted)

    search = submit(client)
    with slow.start(client):
        until(lambda: tasks)
        time.sleep(3)
        search.cancel()
    assert len(tasks) == 1
    assert not any(each.attempt_failed for each in search.stream_events(follow=False))


def test_slots_work_side_by_side_and_rejoin_a_restarted_daemon(client, daemon):
    together = threading.Barrier(3, timeout=60)
    worker = coppice.verifier(name="number", slots=3)(lambda content: together.wait())
    daemon.kill()
    with worker.start(daemon.address):
        for name in "pq":
            daemon.restart()
            search = submit(client, name, seeds=["x = 1", "x = 2", "x = 3"])
            assert {settled(search, id).score for id in (1, 2, 3)} == {0, 1, 2}


@pytest.mark.parametrize("worker_dies", [False, True])
def test_paid_work_outlasts_the_daemon(client, daemon, processes, verifying, worker_dies):
    search = submit(client, generators={"worker": "mine"}, candidates=1)
    script = SLOW_GENERATOR.format(address=daemon.address)
    worker = processes.python(script)
    worker.said("started")
    daemon.kill()
    Path("go").touch()
    until(lambda: list(client.state.glob("*.report")))
    if worker_dies:
        worker.kill()
        worker = processes.python(script)
    daemon.start()
    summary = search.wait()
    assert (summary.best.score, summary.counts.generated, summary.spent.cost_usd) == (5, 1, 2)
    assert worker.log().count("started") == (0 if worker_dies else 1)
    until(lambda: not list(client.state.iterdir()))


@pytest.mark.parametrize("twice", [False, True])
def test_a_signal_finishes_the_task_and_a_second_gives_it_back(client, daemon, processes, twice):
    search = submit(client, seeds=[], generators={"worker": "mine"}, candidate={"suffix": ".py"})
    worker = processes.python(SLOW_GENERATOR.format(address=daemon.address))
    worker.said("started")
    worker.terminate()
    worker.said("finishing the tasks")
    worker.send_signal(signal.SIGINT) if twice else Path("go").touch()
    assert (worker.wait() == 0) != twice
    assert search.summary().counts.generated == (0 if twice else 1)
    assert not any(task.holder for task in search.tasks(only_manual=False))


def test_a_replaced_worker_stops_and_says_why(client):
    search = submit(client)
    worker = coppice.verifier(number)
    old = worker.start(client, identity="one")
    settled(search, 1)
    with worker.start(client, identity="one"):
        with pytest.raises(coppice.CoppiceError) as caught:
            old.wait()
        assert caught.value.reason == "worker_replaced"
        assert settled(search, search.owner().add("x = 2").candidate_id).score == 2

"""A daemon and its workers as separate processes."""

import json
import signal

from harness import STAGE, until
from stranger import Api


def start_workers(coppice, *words):
    return [coppice.start("worker", "--role", role, *words) for role in ("generate", "verify")]


def test_problems_share_the_workers(coppice):
    coppice.serve()
    coppice.problem()
    for name in "ab":
        coppice("submit", "p", "--name", name, "--candidates", 6)
    assert "verify" in coppice("status", "a").stdout
    start_workers(coppice, "--slots", 2)
    assert [coppice.finished(name)["counts"]["generated"] for name in "ab"] == [6, 6]
    assert len(coppice("list").stdout.splitlines()) == 3
    assert "a, b" in coppice("status", status=2).stderr


def test_workers_and_watchers_ride_out_a_killed_daemon(coppice, model):
    daemon = coppice.serve()
    coppice.problem()
    coppice("submit", "p", "--model", "m", "--candidates", 3)
    model.script = model.hang
    watcher = coppice.start("watch", "--after", 0, "--json")
    start_workers(coppice)
    until(lambda: model.requests)
    watcher.said("candidate_settled")
    daemon.kill()
    daemon.wait()
    model.released.set()

    coppice.serve()
    assert coppice.finished()["counts"]["passed"] == len(model.requests) == 3
    assert watcher.wait() == 0
    events = [json.loads(line) for line in watcher.log.read_text().splitlines() if line[0] == "{"]
    settled = [e["candidate_settled"]["candidate_id"] for e in events if "candidate_settled" in e]
    assert settled == [1, 2, 3, 4]


def test_a_worker_that_must_exit_leaves_its_answer_on_disk(coppice, model):
    daemon = coppice.serve()
    coppice.problem()
    coppice("submit", "p", "--model", "m", "--candidates", 1)
    model.script = model.hang
    generator, _ = start_workers(coppice)
    until(lambda: model.requests)
    daemon.kill()
    daemon.wait()
    generator.terminate()
    generator.said("finishing the tasks")
    model.released.set()
    assert generator.wait() == 0

    coppice.serve()
    coppice.start("worker", "--role", "generate")
    assert coppice.finished()["counts"]["passed"] == len(model.requests) == 1


def test_a_killed_workers_task_goes_to_another(coppice, model):
    coppice.serve()
    coppice.problem()
    coppice("submit", "p", "--model", "m", "--candidates", 1)
    model.script = model.hang
    coppice.start("worker", "--role", "verify")
    doomed = coppice.start("worker", "--role", "generate", "--lease-ttl", "2s")
    until(lambda: model.requests)
    doomed.kill()
    model.script = model.improve
    coppice.start("worker", "--role", "generate")
    assert coppice.finished()["counts"]["generated"] == 1


def test_the_operator_decides_what_a_problem_may_have(coppice):
    coppice.serve()
    coppice.problem(stages=[STAGE | {"network": True}])
    coppice("submit", "p", "--candidates", 0)
    coppice.start("worker", "--role", "verify").said("attached")
    assert "network" in coppice.json("status")["waiting_for_workers"][0]
    coppice.start("worker", "--role", "verify", "--allow", "network")
    assert coppice.finished()["best"]["score"] == 1


def test_pause_resume_and_cancel(coppice):
    coppice.serve()
    coppice.problem()
    coppice("submit", "p")
    states = [coppice.json(command)["state"] for command in ("pause", "resume", "cancel")]
    assert states == ["paused", "running", "finished"]
    assert "cancelled" in coppice("resume", status=2).stderr


def test_an_address_in_use_or_with_no_daemon_is_named(coppice):
    assert "127.0.0.1:1" in coppice("status", status=3).stderr
    coppice.serve()
    assert coppice.address in coppice("serve", "--listen", coppice.address, status=3).stderr


def test_demand_counts_what_an_offer_could_do(coppice):
    coppice.serve()
    api = Api(coppice.address)
    api.submit(stages=[{"worker": "mine"}, {"worker": "mine", "labels": ["gpu"]}])

    def demand(role="ROLE_VERIFY", **offer):
        found = api.GetDemand(offer={"role": role, "names": ["mine"]} | offer)
        return found.waiting, found.leased, found.attached_slots

    assert demand("ROLE_GENERATE") == (2, 0, 0)
    for x in range(3):
        api.SubmitCandidate(problem="p", content=f"x = {x}")
    assert demand("ROLE_GENERATE") == (0, 0, 0)
    worker = api.worker("ROLE_VERIFY", slots=4)
    worker.score()
    worker.acquire()
    assert demand() == (1, 1, 4)
    assert demand(labels=["gpu"]) == (2, 1, 0)
    assert demand(labels=["gpu"], only_labelled=True) == (1, 0, 0)
    coppice("pause")
    assert demand() == (0, 0, 4)


def test_a_worker_ends_when_idle_and_gives_its_task_back_when_preempted(coppice):
    coppice.problem("import time; time.sleep(600)")
    coppice.serve()
    assert "no task" in coppice("worker", "--role", "verify", "--idle-exit", "1s").stderr
    coppice("submit", "p")
    api = Api(coppice.address)
    worker = coppice.start("worker", "--role", "verify", "--preemptible")
    until(lambda: any(queue.leased for queue in api.ListWorkers().queues))
    worker.send_signal(signal.SIGUSR1)
    worker.said("finishing")
    worker.terminate()
    assert worker.wait() == 0
    assert [(queue.waiting, queue.leased) for queue in api.ListWorkers().queues] == [(1, 0)]
    assert not any(each.event.HasField("attempt_failed") for each in api.StreamEvents())


def test_mistakes_that_would_waste_a_cluster_are_named(coppice):
    fleet = "fleet", "slurm", "--role", "verify", "--print"
    assert "needs a unit" in coppice(*fleet, "--time", 30, status=2).stderr
    assert "whole flag" in coppice(*fleet, "--sbatch=partition=x", status=2).stderr
    worker = "worker", "--role", "generate", "--server", "127.0.0.1:1", "--idle-exit", "1s"
    assert "never reached" in coppice(*worker, status=3).stderr
    coppice.env["COPPICE_SANDBOX"] = "landlok"
    assert "landlok" in coppice(*worker, status=2).stderr

"""`coppice fleet slurm` against a real Slurm. `run` starts these, and shows what they print."""

import os
import signal
import time

import pytest
from harness import Workplace, processes_with
from scripted_model import ScriptedModel
from site_with_fleet import Site
from slurm_cluster import CPUS, SlurmCluster

DRAINING = "finishing the tasks"


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    cluster = SlurmCluster(tmp_path_factory.mktemp("slurm"))
    print(cluster("sinfo", "--version"))
    yield cluster
    cluster.close()


@pytest.fixture
def site(tmp_path_factory, slurm):
    coppice = Workplace(tmp_path_factory.mktemp("site"))
    yield Site(coppice, slurm)
    coppice.close()
    slurm.clear()


def state_of(slurm, job):
    return next(each.state for each in slurm.jobs("all") if each.id == job.id)


def occupy(slurm, partition):
    """Another job takes the whole plain node."""
    words = [f"--partition={partition}", f"--cpus-per-task={CPUS}", "--wrap=sleep 500"]
    job = slurm("sbatch", "--parsable", *words)
    slurm.wait(lambda: job in (each.id for each in slurm.jobs("RUNNING")))
    return job


def test_the_array_follows_the_queue_up_and_down(site, slurm):
    site.coppice(*site.fleet_words("--once"))
    assert site.workers() == []

    site.fleet(f"--max-workers={CPUS + 2}")
    start = time.monotonic()
    site.submit()
    site.await_verifiers(1)
    print(f"from the first task to its verifier: {time.monotonic() - start:.1f} s")
    site.add(2, 3)
    site.await_verifiers(3)
    site.await_workers(running=3)
    site.add(*range(4, 11))
    jobs = site.await_workers(running=CPUS, pending=2)
    assert all("_" in job.id for job in jobs)
    assert site.secret not in slurm("scontrol", "write", "batch_script", jobs[0].id, "-")

    site.release(*range(3, 11))
    site.await_workers(running=2)
    start = time.monotonic()
    site.release("all")
    site.await_workers(running=0)
    print(f"from the last task to an empty queue: {time.monotonic() - start:.1f} s")
    assert site.settled() == {x: ["plain"] for x in range(1, 11)}
    assert site.failed_attempts() == []


def test_a_worker_has_slots_and_a_second_fleet_adopts_the_jobs(site):
    site.submit()
    site.add(2, 3)
    words = site.fleet_words("--slots=2", "--once")
    site.coppice(*words)
    site.await_verifiers(3)
    jobs = site.await_workers(running=2)
    site.coppice(*words)
    assert site.workers() == jobs


def test_jobs_that_still_wait_are_cancelled_when_the_work_goes(site, slurm):
    occupy(slurm, "main")
    site.submit()
    site.add(2, 3)
    site.fleet()
    jobs = site.await_workers(running=0, pending=3)
    site.coppice("pause")
    site.await_workers(running=0)
    assert not site.worker_said("attached"), jobs


def test_a_labelled_stage_goes_to_the_labelled_fleet_and_no_other_does(site):
    site.submit(stages=[site.stage(name="quick"), site.stage(name="heavy", labels=["gpu"])])
    site.add(2, 3, 4)
    labelled = ["--label=gpu", "--sbatch=--partition=gpus", "--sbatch=--gres=gpu:1"]
    site.coppice(*site.fleet_words(*labelled, "--once"))
    assert site.workers() == []

    site.fleet("--max-workers=1")
    site.fleet(*labelled)
    # With the only plain worker held up by x = 5, the labelled ones pass over x = 6.
    site.add(5, 6)
    site.release(1, 2, 3, 4, 6)
    site.slurm.wait(lambda: site.summary().counts.passed >= 3)
    site.slurm.wait(lambda: [job.node for job in site.workers()] == ["plain"])
    site.release("all")
    assert site.settled() == {x: ["plain", "gpu"] for x in range(1, 7)}


def test_a_worker_drains_before_its_time_limit(site, slurm):
    site.submit()
    site.add(2)
    site.fleet("--max-workers=1", "--time=2m", "--drain=60s")
    site.await_verifiers(1)
    (first,) = site.await_workers(running=1)
    slurm.wait(lambda: site.worker_said(DRAINING))
    print(f"told to drain with {slurm('squeue', '-ho', '%L', '-j', first.id)} of 2:00 left")
    site.release(1)
    # It leaves x = 2, which would keep it for ever, to its successor.
    slurm.wait(lambda: first not in site.workers("RUNNING,COMPLETING"))
    slurm.wait(lambda: state_of(slurm, first) != "COMPLETING")
    assert state_of(slurm, first) == "COMPLETED"
    site.release("all")
    assert site.settled() == {1: ["plain"], 2: ["plain"]}
    assert site.failed_attempts() == []


@pytest.mark.parametrize("how", ["CANCELLED", "PREEMPTED"])
def test_verifiers_that_slurm_ends_lose_nothing(site, slurm, how):
    """More often than a candidate may lose its lease, so a task must be given back each time."""
    rounds = 4
    site.submit()
    site.add(*range(2, CPUS + 1))
    site.fleet()
    for _ in range(rounds):
        site.await_verifiers(CPUS)
        jobs = site.await_workers(running=CPUS)
        ended = [occupy(slurm, "urgent")] if how == "PREEMPTED" else [job.id for job in jobs]
        slurm("scancel", *ended)
        slurm.wait(lambda jobs=jobs: {state_of(slurm, job) for job in jobs} == {how})
        assert site.summary().counts.failed == 0
    site.release("all")
    assert site.settled() == {x: ["plain"] for x in range(1, CPUS + 1)}
    assert site.failed_attempts() == []
    print(f"{rounds * CPUS} workers were {how.lower()} in mid-task")


def test_the_task_of_a_worker_that_is_killed_outright_is_done_again(site, slurm):
    site.submit()
    site.fleet("--worker-flag=--lease-ttl=3s")
    site.await_verifiers(1)
    # `scancel` always sends SIGTERM first. Only this test's own processes are in sight.
    (worker,) = processes_with("worker\0--preemptible")
    os.kill(int(worker), signal.SIGKILL)
    slurm.wait(site.failed_attempts)
    site.release("all")
    assert site.settled() == {1: ["plain"]}


def test_it_backs_off_and_says_so_when_workers_die_at_their_start(site):
    site.submit()
    site.fleet("--worker-flag=--nonsense").said("ended before a worker attached")
    assert site.worker_said("nonsense")


def test_a_cancelled_generator_delivers_the_call_that_is_paid_for(site, slurm):
    model = ScriptedModel()
    model.script = model.hang
    site.coppice.env["OPENAI_BASE_URL"] = model.url
    site.release("all")
    site.submit(generators=[{"model": "m"}], budget={"candidates": 1})
    site.fleet()
    site.fleet(role="generate")
    slurm.wait(lambda: model.requests)
    (job,) = (job for job in site.workers("RUNNING") if "generate" in job.name)
    slurm("scancel", job.id)
    slurm.wait(lambda: site.worker_said("pre-empted"))
    model.released.set()
    summary = site.coppice.finished()
    assert (summary["best"]["score"], summary["spent"]["input_tokens"]) == (2, 100)
    assert len(model.requests) == 1
    model.close()

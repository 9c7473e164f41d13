"""The gRPC services, through a client that has only the protos."""

import base64
import hashlib
import os
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import proto_reflection_descriptor_database as reflection
from harness import until
from stranger import Api

GENERATE, VERIFY = "ROLE_GENERATE", "ROLE_VERIFY"


@pytest.fixture
def api(coppice):
    coppice.serve("--http", "127.0.0.1:0")
    return Api(coppice.address)


def add(api, *values):
    candidates = [{"candidate": {"problem": "p", "content": f"x = {x}"}} for x in values]
    return api.SubmitCandidates(candidates).outcomes


def test_outside_workers_run_a_whole_search(api):
    api.submit(budget={"candidates": 3})
    generator, verifier = api.worker(GENERATE), api.worker(VERIFY)
    for x in (1, 5, 3):
        generator.propose(f"x = {x}")
        verifier.score()
    verifier.score()  # the leader, once more
    summary = api.GetSummary(problem="p").summary
    assert (summary.best.id, summary.best.score, summary.counts.passed) == (2, 5, 3)
    assert api.GetSelection(problem="p").selection.winner_id == 2
    assert [c.id for c in api.GetLineage(problem="p", candidate_id=2).candidates] == [2, 1]
    assert api.reason("PauseProblem", problem="p") == "PROBLEM_FINISHED"

    api.RaiseBudget(problem="p", budget={"candidates": 4})
    lease = generator.acquire()
    assert lease.brief.parents[0].content == "x = 5"
    api.CancelProblem(problem="p")
    beat = api.Heartbeat(worker=generator.id, lease_tokens=[lease.token])
    assert beat.unwanted_tokens == [lease.token]


def test_a_report_can_ask_for_the_next_task(api):
    api.submit()
    add(api, 1, 2, 3)
    verifier = api.worker(VERIFY)

    def report(lease, request_id, worker=verifier.id, **result):
        following = {"worker": worker, "request_id": request_id}
        result = result or {"verdict": {"metrics": {"score": 1}}}
        return api.ReportResult(lease_token=lease.token, next=following, **result)

    first = verifier.acquire()
    with pytest.raises(grpc.RpcError, match="does not ask for a proposal"):
        report(first, "a", proposal={})
    assert [queue.leased for queue in api.ListWorkers().queues] == [1]

    answer = report(first, "a")
    assert (answer.candidate_id, answer.lease.verification.content) == (1, "x = 2")
    assert report(first, "a") == answer
    assert api.AcquireTask(worker=verifier.id, request_id="a").lease == answer.lease

    unknown = report(answer.lease, "b", {"name": "nobody", "instance": "1"})
    assert (unknown.candidate_id, unknown.HasField("lease")) == (2, False)
    assert not report(verifier.acquire(), "c").HasField("lease")
    assert api.GetSummary(problem="p").summary.counts.passed == 3


def test_a_long_poll_wakes_when_work_comes(api):
    verifier = api.worker(VERIFY)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(verifier.acquire)
        api.submit()
        add(api, 7)
        lease = waiting.result()
    assert lease.verification.content == "x = 7"
    api.ReleaseTask(lease_token=lease.token)
    assert verifier.acquire().task_id == lease.task_id


def test_a_stream_resumes_over_a_crash_with_no_gap_and_no_repeat(api, coppice):
    api.submit(generators=[])
    add(api, 1, 2, 3)
    verifier = api.worker(VERIFY)
    verifier.score()
    snapshot = api.GetSummary(problem="p")
    stream = api.StreamCandidates(problem="p", after_cursor=snapshot.cursor, follow=True)
    verifier.score()
    second = next(stream)
    coppice.started[0].kill()
    coppice.started[0].wait()

    coppice.serve()
    api = Api(coppice.address)
    api.worker(VERIFY).score()
    rest = api.StreamCandidates(problem="p", after_cursor=second.cursor)
    assert [second.candidate.id, *(item.candidate.id for item in rest)] == [2, 3]
    everything = [item.event for item in api.StreamEvents()]
    later = [item.event for item in api.StreamEvents(after_cursor=snapshot.cursor)]
    assert later == [event for event in everything if event.cursor > snapshot.cursor] != []


def test_a_reader_that_never_reads_holds_nothing_up(api):
    api.submit(generators=[])
    stalled = api.StreamCandidates(problem="p", follow=True, include_content=True)
    for i in range(40):
        api.SubmitCandidate(problem="p", content=f"x = 1 # {i}" + "#" * 500_000)
    assert api.GetSummary(problem="p").summary.counts.duplicate == 39
    assert [next(stalled).candidate.id for _ in range(39)] == list(range(2, 41))


def test_lists_are_filtered_ordered_and_paged(api):
    api.submit(generators=[])
    add(api, 4, 9, 4, 2, 7, 1)
    verifier = api.worker(VERIFY)
    for _ in range(4):
        verifier.score()

    def ids(token="", **request):
        page = api.ListCandidates(problem="p", page_size=2, page_token=token, **request)
        assert len(page.candidates) <= 2
        rest = ids(page.next_page_token, **request) if page.next_page_token else []
        return [candidate.id for candidate in page.candidates] + rest

    assert ids() == [1, 2, 3, 4, 5, 6]
    assert ids(order="CANDIDATE_ORDER_NEWEST") == [6, 5, 4, 3, 2, 1]
    assert ids(order="CANDIDATE_ORDER_BEST") == [2, 5, 1, 4]
    assert ids(status="CANDIDATE_STATUS_DUPLICATE") == [3]
    assert api.reason("ListCandidates", problem="p", page_token="junk") == "INVALID_REQUEST"
    selection = api.RequestSelection(
        problem="p", settings={"by": [{"score": {}}], "finalists": 2}
    ).selection
    assert [finalist.score for finalist in selection.finalists] == [9, 7]


def test_a_request_sent_again_changes_nothing(api):
    api.submit()
    request = {"request_id": "once", "problem": "p", "content": "x = 1"}
    assert api.SubmitCandidate(**request) == api.SubmitCandidate(**request)
    assert api.GetSummary(problem="p").summary.counts.submitted == 1
    assert api.reason("SubmitCandidate", **request | {"content": "x = 2"}) == "REQUEST_ID_REUSED"


def test_errors_carry_their_reasons(api):
    api.submit()
    nobody = {"name": "nobody", "instance": "1"}
    for reason, name, request in [
        ("PROBLEM_NOT_FOUND", "GetSummary", {"problem": "other"}),
        ("CANDIDATE_NOT_FOUND", "GetCandidate", {"problem": "p", "id": 9}),
        ("NOTHING_PASSED", "RequestSelection", {"problem": "p"}),
        ("SELECTION_NOT_FOUND", "GetSelection", {"problem": "p"}),
        ("INVALID_PROBLEM", "SubmitProblem", {"problem": {"name": "q"}}),
        ("INVALID_REQUEST", "StreamEvents", {"after_cursor": 10**9}),
        ("TOO_LARGE", "SubmitCandidate", {"problem": "p", "content": "x" * (2**20 + 1)}),
        ("WORKER_NOT_REGISTERED", "AcquireTask", {"worker": nobody, "request_id": "1"}),
        ("LEASE_NOT_FOUND", "ReleaseTask", {"lease_token": "1-guess"}),
    ]:
        assert api.reason(name, **request) == reason


def test_a_refused_candidate_does_not_stop_its_stream(api):
    api.submit()
    outcomes = add(api, 1, "9" * 2**20, 2)
    assert [outcome.candidate_id for outcome in outcomes] == [1, 0, 2]
    assert "1 MiB" in outcomes[1].error_message


def test_blobs_travel_in_chunks_and_only_to_leases_that_need_them(api):
    data = os.urandom(2_500_000)
    digest = hashlib.sha256(data).hexdigest()
    chunks = [
        {"hash": digest, "data": base64.b64encode(data[at : at + 2**20]).decode()}
        for at in range(0, len(data), 2**20)
    ]
    assert api.reason("UploadBlob", chunks[:-1]) == "HASH_MISMATCH"
    assert api.FindMissingBlobs(hashes=[digest]).hashes == [digest]
    api.UploadBlob(chunks)
    assert api.FindMissingBlobs(hashes=[digest]).hashes == []

    problem = {"name": "p", "statement": "s", "files": [{"path": "key", "hash": digest}]}
    problem |= {"stages": [{"worker": "mine", "private": ["key"]}]}
    api.SubmitProblem(problem=problem | {"generators": [{"worker": "mine"}]})
    generator, verifier = api.worker(GENERATE), api.worker(VERIFY)
    lease = generator.acquire()
    assert api.reason("FetchBlob", lease_token=lease.token, hash=digest) == "NOT_LEASED"
    generator.report(lease, proposal={"content": "x = 1"})
    token = verifier.acquire().token
    assert api.GetBundle(lease_token=token).bundle.private_files[0].size_bytes == len(data)
    assert b"".join(chunk.data for chunk in api.FetchBlob(lease_token=token, hash=digest)) == data


def test_a_silent_worker_loses_its_task_and_its_late_answer_is_kept(api):
    api.submit()
    silent = api.worker(GENERATE, lease_ttl="1s")
    lease = silent.acquire()
    until(lambda: any(item.event.HasField("attempt_failed") for item in api.StreamEvents()))
    assert api.worker(GENERATE).acquire().task_id == lease.task_id
    assert silent.report(lease, proposal={"content": "x = 1"}, usage={"cost_usd": 2}) == 1
    assert api.GetSummary(problem="p").summary.spent.cost_usd == 2


def test_health_reflection_and_a_graceful_stop(api, coppice):
    daemon = coppice.started[0]
    health = health_pb2_grpc.HealthStub(api.channel).Check(health_pb2.HealthCheckRequest())
    assert health.status == health_pb2.HealthCheckResponse.SERVING
    reflected = reflection.ProtoReflectionDescriptorDatabase(api.channel)
    assert {"coppice.v1.SearchService", "coppice.v1.WorkerService"} <= set(reflected.get_services())
    assert reflected.FindFileContainingSymbol("grpc.health.v1.Health").service
    http = daemon.said(r"HTTP on (\S+)")[1]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert opener.open(f"http://{http}/healthz").status == 200

    api.submit()
    stream = api.StreamEvents(follow=True)
    next(stream)
    daemon.terminate()
    assert daemon.wait() == 0
    assert dict(stream.trailing_metadata())["coppice-reason"] == "SHUTTING_DOWN"


def test_an_owner_and_an_outside_judge_select_by_rpc(api):
    by = [{"vote": {"judge": {"worker": "mine"}, "votes": 1}}, {"human": {}}]
    api.submit(generators=[])
    add(api, 1, 2, 3)
    verifier = api.worker(VERIFY)
    for _ in range(3):
        verifier.score()
    veto = {"kind": "DECISION_KIND_VETO", "candidate_id": 3}
    assert api.reason("Decide", problem="p", decision=veto) == "INVALID_REQUEST"
    for _ in range(2):
        api.Decide(request_id="once", problem="p", decision=veto | {"who": "owner"})
    assert len(api.ListDecisions(problem="p").decisions) == 1

    selection = api.RequestSelection(problem="p", settings={"by": by}).selection
    judge = api.worker("ROLE_JUDGE")
    lease = judge.acquire()
    assert {each.content for each in lease.comparison.candidates} == {"x = 1", "x = 2"}
    judge.report(lease, choice={"candidate_id": 2})
    (task,) = api.ListTasks(problem="p", only_manual=True).tasks
    token = api.TakeTask(problem="p", id=task.id, who="owner").lease.token
    assert api.reason("TakeTask", problem="p", id=task.id, who="other") == "WRONG_STATE"
    api.ReportResult(lease_token=token, choice={"candidate_id": 1})
    assert api.ListSelections(problem="p").selections[-1].winner_id == 1
    trials = api.ListTrials(problem="p", selection_id=selection.id).trials
    assert [trial.chosen_id for trial in trials] == [2, 1]

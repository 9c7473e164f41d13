"""The daemon's HTTP side, through a plain HTTP client."""

import contextlib
import gzip
import json
import re
import signal

import pytest
from harness import ROOT, until
from prometheus_client.parser import text_string_to_metric_families
from stranger import METHODS, Api
from web_site import JSON, Site, dashboard, serve


@pytest.fixture
def site(coppice):
    return serve(coppice, "--http-host", "search.example")


def next_event(stream):
    lines = iter(lambda: stream.readline().decode().rstrip("\n"), "")
    event = dict(line.split(": ", 1) for line in lines if line != ":")
    return event or next_event(stream)


def test_reads_and_changes_are_those_of_the_rpcs(coppice, site):
    assert site.submit()["created"]
    for x in (1, 3, 2):
        site.add(x)
    best = site.get("ListCandidates?problem=p&order=best&include_content=true&page_size=2")
    assert [each["content"] for each in best["candidates"]] == ["x = 3", "x = 2"]
    assert site.get("GetSummary?problem=p") == site.post("GetSummary", {"problem": "p"})
    added = site.post("AddLesson", {"request_id": "1", "problem": "p", "message": "café"})
    assert site.get("ListLessons?problem=p&query=caf%C3%A9")["lessons"] == [added["lesson"]]
    reused = site.post("PauseProblem", {"request_id": "1", "problem": "p"}, 400)
    assert reused["error"]["reason"] == "REQUEST_ID_REUSED"

    expected = Api(coppice.address).GetCandidate(problem="p", id=2)
    headers = {"Content-Type": "application/x-protobuf"}
    with site.open("api/v1/GetCandidate", "POST", b"\n\x01p\x10\x02", headers) as response:
        assert expected.FromString(response.read()) == expected


def test_every_rpc_of_the_owners_has_a_route(site):
    for name, method in METHODS.items():
        for_owners = method.containing_service.name in ("SearchService", "ViewService")
        wanted = for_owners or name in ("ReportResult", "ReleaseTask")
        with site.open(f"api/v1/{name}", "POST", "{}", JSON) as response:
            served = b"there is no call" not in response.read()
        assert served == (wanted and not method.client_streaming), name


@pytest.mark.parametrize(
    ("route", "status", "said"),
    [
        ("GetSummary?problem=q", 404, "no problem named `q`"),
        ("GetSumary", 404, "the nearest is `GetSummary`"),
        ("GetSummary?problme=p", 400, "the nearest is `problem`"),
        ("GetSummary?problem=%ff", 404, "no problem named"),
        ("GetCandidate?problem=p&id=two", 400, "two"),
        ("GetSummary?problem=p&changed_after=soon", 400, "must be a cursor"),
        ("PauseProblem?problem=p", 405, "takes POST"),
    ],
)
def test_an_error_names_its_cause(site, route, status, said):
    site.submit()
    error = site.get(route, status)["error"]
    assert error["code"] == status and said in error["message"]
    assert site.get("GetSummary?problem=p")["summary"]["state"] == "PROBLEM_STATE_RUNNING"


def test_bad_bodies_are_refused(site):
    assert "colour" in site.post("GetSummary", {"colour": 1}, 400)["error"]["message"]
    for body, headers, status in (
        ("[" * 100_000, JSON, 400),
        (b'{"problem": "\xff"}', JSON, 400),
        (b"\xff\xff", {"Content-Type": "application/x-protobuf"}, 400),
        ("{}", {"Content-Type": "text/plain"}, 415),
        (gzip.compress(b" " * 2**26), JSON | {"Content-Encoding": "gzip"}, 413),
    ):
        with site.open("api/v1/GetSummary", "POST", body, headers) as response:
            assert response.status == json.loads(response.read())["error"]["code"] == status


def test_a_poll_is_empty_until_its_problem_changes(site):
    site.submit()
    cursor = site.get("GetSummary?problem=p")["cursor"]
    site.submit("q")
    assert site.get(f"GetSummary?problem=p&changed_after={cursor}", 204) is None
    assert len(site.get(f"ListProblems?changed_after={cursor}")["summaries"]) == 2
    assert site.get("GetSummary?problem=p&changed_after=999999")["summary"]["name"] == "p"
    site.add(1)
    assert site.get(f"GetSummary?problem=p&changed_after={cursor}")["summary"]["best"]["id"] == "1"


def test_server_sent_events_follow_and_resume(site):
    site.submit()
    route = "api/v1/StreamCandidates?problem=p&follow=true"
    with site.open(route) as stream:
        assert stream.headers["Content-Type"] == "text/event-stream"
        site.add(1)
        first = next_event(stream)
    assert json.loads(first["data"])["candidate"]["score"] == 1
    site.add(2)
    with site.open(route, headers={"Last-Event-ID": first["id"]}) as stream:
        assert json.loads(next_event(stream)["data"])["candidate"]["score"] == 2
        site.post("CancelProblem", {"problem": "p"})
        assert next_event(stream)["event"] == "end"
    with site.open("api/v1/StreamEvents?problem=q") as stream:
        assert "PROBLEM_NOT_FOUND" in next_event(stream)["data"]


def test_open_streams_hold_up_neither_calls_nor_a_stop(coppice, site):
    with contextlib.ExitStack() as streams:
        for _ in range(64):
            assert streams.enter_context(site.open("api/v1/StreamEvents?follow=1")).status == 200
        assert site.get("StreamEvents", 503)["error"]["reason"] == "OVERLOADED"
        assert site.get("ListProblems")["summaries"] == []
        coppice.started[0].send_signal(signal.SIGTERM)
        assert coppice.started[0].wait() == 0


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1.rebound.example:80"},
        {"Host": "rebound.example", "Origin": "http://rebound.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_pages_can_neither_read_nor_act(site, headers):
    site.submit()
    site.get("ListProblems", 403, **headers)
    site.post("CancelProblem", {"problem": "p"}, 403, **headers)
    assert site.open("metrics", headers=headers).status == 403
    assert site.open("healthz", headers=headers).status == 200
    assert site.get("GetSummary?problem=p")["summary"]["state"] == "PROBLEM_STATE_RUNNING"


def test_a_tunnel_a_proxy_and_a_link_get_through(site):
    site.get("ListProblems", Host="localhost:9000", Origin="http://localhost:9000")
    site.get("ListProblems", Host="[::1]:9000")
    site.get("ListProblems", Host="Search.example", Origin="https://search.example")
    headers = {"Sec-Fetch-Site": "cross-site", "Range": "bytes=9999999-", "Accept-Encoding": "br"}
    with site.open("", headers=headers) as page:
        assert page.status == 200 and b"app.js" in page.read()
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]


def test_a_run_serves_at_a_secret_address(coppice):
    coppice.problem(budget={"candidates": 10**6})
    site = dashboard(coppice.start("run", "p", "--out", "out", "--workers", 1))
    assert site.get("ListProblems")["summaries"][0]["name"] == "p"
    for root in ("/", f"/{'0' * 32}/"):
        Site(f"http://{site.host}{root}").get("ListProblems", 404)
    site.post("CancelProblem", {"problem": "p"})
    coppice.started[0].wait()
    assert "dashboard" not in coppice("run", "p", "--candidates", 1, "--no-http").stderr


def test_view_reads_a_database_and_changes_it_only_when_asked(coppice, model):
    coppice.problem(search={"policy": "refine"})
    coppice.run("--model", "m", "--candidates", 2)
    veto = {
        "problem": "p",
        "decision": {"kind": "DECISION_KIND_VETO", "who": "o", "candidate_id": 3},
    }
    reader = dashboard(coppice.start("view", "out"))
    assert reader.get("GetDaemon")["read_only"]
    for name, fields in (("Decide", veto), ("ReleaseTask", {})):
        assert reader.post(name, fields, 400)["error"]["reason"] == "READ_ONLY"
    coppice.run("--model", "m", "--candidates", 3)
    assert reader.get("ListNodes?problem=p")["scores"] == [1, 2, 3, 4]

    veto["decision"]["descendants"] = True
    dashboard(coppice.start("view", "--db", "out", "--write")).post("Decide", veto)
    until(lambda: "x = 2" in coppice.read("out/best.py"))
    assert "no database" in coppice("view", "missing", status=2).stderr


def test_metrics_hold_what_the_grafana_dashboard_asks_for(coppice, site):
    site.submit(budget={"candidates": 5, "tokens": 9, "cost_usd": 2, "time": "600s"})
    site.add(7)
    site.post("SubmitCandidate", {"problem": "p", "content": "x = 8"})
    Api(coppice.address).worker("ROLE_VERIFY", slots=3)
    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(site.open("metrics").read().decode())
        for sample in family.samples
    }
    assert samples["coppice_best_score", "p"] == 7
    assert samples["coppice_candidates", "p", "passed"] == 1
    assert samples["coppice_tasks_waiting", "p", "verify"] == 1
    assert (samples["coppice_slots", "verify"], samples["coppice_workers", "judge"]) == (3, 0)
    served = {name for name, *_ in samples}
    assert set(re.findall(r"coppice_\w+", (ROOT / "deploy/grafana.json").read_text())) <= served
    assert set(re.findall(r"`(coppice_\w+)", (ROOT / "docs/http.md").read_text())) == served


def test_a_service_can_log_json(coppice):
    words = ("serve", "--db", 'a "b".db', "--listen", "127.0.0.1:0", "--log-format", "json")
    daemon = coppice.start(*words)
    daemon.said("serving.*\n")
    created, record = map(json.loads, daemon.log.read_text().splitlines())
    assert created["message"] == 'created the database a "b".db'
    assert record["level"] == "info" and 'a "b".db' in record["message"] and record["time"]
    assert json.loads(coppice(*words, status=3).stderr)["level"] == "error"

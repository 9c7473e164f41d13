"""The Go verifier and the TypeScript generator of `examples/workers`, against a real daemon."""

import shutil
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import certificates
import grpc
import pytest
from harness import ROOT, Background, until
from stranger import Api

EXAMPLE = ROOT / "examples/workers"
PROBLEM = "round-trip"
# Tests get a short PATH, and a version manager keeps Node outside it.
NODE = shutil.which("node") or "node"
COMPILED = EXAMPLE / "typescript_generator/dist/src"
COMMANDS = {
    "go": [EXAMPLE / "go_verifier/bin/verifier"],
    "typescript": [NODE, COMPILED / "main.js"],
}
# The example's loop around work that lasts until it gets SIGUSR2, or is no longer wanted.
SLOW_GENERATOR = f"""
import {{ once }} from "node:events";
import {{ untangle }} from "{(COMPILED / "route.js").as_uri()}";
import {{ serve }} from "{(COMPILED / "worker.js").as_uri()}";

const server = process.argv[1];
const settings = {{ server, name: "slow", offers: "route-untangler", leaseSeconds: 5 }};
await serve(new AbortController().signal, settings, async (brief, seed, signal) => {{
  const finished = once(process, "SIGUSR2", {{ signal }});
  console.error("at work");
  await finished;
  return untangle(brief, seed, signal);
}});
"""

# The first test may have to wait for the compilers.
pytestmark = pytest.mark.timeout(func_only=True)
each_language = pytest.mark.parametrize("language", COMMANDS)


class Relay(grpc.GenericRpcHandler):
    """Stands between a worker and the daemon, to hold calls back and to lose answers."""

    def __init__(self, daemon):
        self.channel = Api(daemon).channel
        self.calls = []
        self.gates = {}
        self.loses = lambda name, answer: False
        self.server = grpc.server(ThreadPoolExecutor(8), [self])
        self.address = f"127.0.0.1:{self.server.add_insecure_port('127.0.0.1:0')}"
        self.server.start()

    def hold(self, name):
        self.gates[name] = threading.Event()
        return self.gates[name]

    def saw(self, name, times=1):
        until(lambda: self.calls.count(name) >= times)

    def service(self, details):
        name = details.method.rpartition("/")[2]

        def forward(request, context):
            self.calls.append(name)
            if name in self.gates:
                self.gates[name].wait()
            if not context.is_active():
                return
            answers = self.channel.unary_stream(details.method)(request)
            context.add_callback(answers.cancel)
            try:
                for answer in answers:
                    if self.loses(name, answer):
                        context.abort(grpc.StatusCode.UNAVAILABLE, "the answer was lost")
                    yield answer
            except grpc.RpcError as error:
                context.set_trailing_metadata(error.trailing_metadata() or ())
                context.abort(error.code(), error.details())

        return grpc.unary_stream_rpc_method_handler(forward)

    def close(self):
        self.server.stop(0).wait()
        for gate in self.gates.values():
            gate.set()


@pytest.fixture(scope="module", autouse=True)
def built():
    subprocess.run([EXAMPLE / "build"], check=True, timeout=1800)


@pytest.fixture
def daemon(coppice):
    return coppice.serve()


@pytest.fixture
def api(coppice, daemon):
    return Api(coppice.address)


@pytest.fixture
def relay(coppice, daemon):
    relay = Relay(coppice.address)
    yield relay
    relay.close()


def launch(coppice, *argv):
    log = coppice.folder / f"log-{len(coppice.started)}"
    coppice.started.append(Background(argv, log, cwd=coppice.folder, env=coppice.env))
    return coppice.started[-1]


def start(coppice, language, *words):
    return launch(coppice, *COMMANDS[language], *words)


def start_both(coppice):
    return [start(coppice, language) for language in COMMANDS]


def start_other(coppice, language):
    (other,) = COMMANDS.keys() - {language}
    return start(coppice, other)


def start_behind(relay, coppice, language):
    start_other(coppice, language)
    return start(coppice, language, "--server", relay.address)


def start_slowly(relay, coppice, language):
    """A worker in the middle of a task, on a lease of 5 seconds; and what lets it finish."""
    start_other(coppice, language)
    if language == "go":
        fetching = relay.hold("FetchBlob")
        worker = start(coppice, "go", "--server", relay.address, "--lease-ttl", "5s")
        relay.saw("FetchBlob")
        return worker, fetching.set
    worker = launch(coppice, NODE, "--input-type=module", "--eval", SLOW_GENERATOR, relay.address)
    worker.said("at work")
    return worker, lambda: worker.send_signal(signal.SIGUSR2)


def submit_changed(coppice, name, change):
    """Submits a copy of the example in which one file is changed."""
    for each in ("problem.yaml", "map.json", "seed.txt"):
        text = (EXAMPLE / each).read_text()
        coppice.write(f"p/{each}", change(text) if each == name else text)
    coppice("submit", "p")


def crash(daemon):
    daemon.kill()
    daemon.wait()


def summary(api):
    return api.GetSummary(problem=PROBLEM).summary


def failed_attempts(api, problem=PROBLEM):
    """The faults that were reported and the leases that were lost."""
    events = (item.event for item in api.StreamEvents(problem=problem))
    return [event.attempt_failed for event in events if event.HasField("attempt_failed")]


def test_the_two_workers_shorten_the_route_and_stop_cleanly(coppice, api):
    workers = start_both(coppice)
    coppice("submit", EXAMPLE)
    result = coppice.finished()
    assert (result["stop_reason"], result["counts"]["generated"]) == ("budget", 40)

    seed, *_ = candidates = coppice.export(PROBLEM)
    uncrossed = [each for each in candidates if each.get("technique") == "uncross"]
    assert len(uncrossed) > 10
    for child in uncrossed:
        assert child["score"] < candidates[child["parent_ids"][0] - 1]["score"]
    assert result["best"]["score"] < seed["score"] / 2
    assert candidates[result["best"]["id"] - 1]["metrics"]["crossings"] == 0

    for worker in workers:
        worker.terminate()
        assert worker.wait() == 0
    assert failed_attempts(api) == []
    assert len(coppice.json("submit", EXAMPLE, "--candidates", 41)["waiting_for_workers"]) == 2


def test_both_show_a_token_over_mutual_tls_and_exit_once_it_is_revoked(coppice):
    tls = certificates.make(coppice.folder / "tls")
    owner, worker = (
        coppice("token", "create", role, "--role", role, "--db", "daemon.db").stdout
        for role in ("owner", "worker")
    )
    coppice.serve("--tls-cert", tls.cert, "--tls-key", tls.key, "--tls-client-ca", tls.ca)
    coppice.env |= {"COPPICE_TOKEN": owner.strip(), "COPPICE_TLS_CA": str(tls.ca)}
    coppice.env |= {
        "COPPICE_TLS_CERT": str(tls.client_cert),
        "COPPICE_TLS_KEY": str(tls.client_key),
    }
    file = coppice.write("worker.token", worker)
    workers = [start(coppice, language, "--token-file", file) for language in COMMANDS]
    coppice("submit", EXAMPLE, "--candidates", 3)
    assert coppice.finished()["counts"]["passed"] == 3
    coppice("token", "revoke", "worker")
    coppice("submit", EXAMPLE, "--candidates", 4)
    assert [each.wait() for each in workers] == [3, 3]


@each_language
def test_a_unix_socket_needs_no_token_and_loopback_no_tls(coppice, language):
    secret = coppice("token", "create", "w", "--role", "worker", "--db", "daemon.db").stdout.strip()
    daemon = coppice.start(
        "serve", "--db", "daemon.db", "--listen", "127.0.0.1:0", "--listen", "unix:socket"
    )
    address = daemon.said(r"daemon.db on .*?(127.0.0.1:\d+)")[1]
    ca = certificates.make(coppice.folder / "tls").ca
    start(coppice, language, "--server", "unix:socket", "--tls-ca", ca).said("registered")
    assert start(coppice, language, "--server", address).wait() == 3
    coppice.env["COPPICE_TOKEN"] = secret
    start(coppice, language, "--server", address).said("registered")


@each_language
@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        # This leads to loopback, though by no name that counts as such.
        (["--server", "dns:///127.0.0.1:1"], "in the clear"),
        (["--token-file", "/dev/null"], "the token is empty"),
        (["--tls-ca", "/dev/null"], "no PEM file"),
        (["--tls-cert", "tls/client.pem", "--tls-key", "tls/client.key"], "need --tls-ca"),
    ],
)
def test_wrong_credentials_are_refused_before_any_call(coppice, language, words, complaint):
    certificates.make(coppice.folder / "tls")
    coppice.env["COPPICE_TOKEN"] = "secret"
    worker = start(coppice, language, *words)
    assert worker.wait() != 0
    assert complaint in worker.log.read_text()


def test_the_problem_holds_only_its_own_files(coppice, api):
    coppice("submit", EXAMPLE)
    files = api.GetProblem(problem=PROBLEM).problem.files
    assert sorted(file.path for file in files) == ["map.json", "seed.txt"]


def test_both_ride_out_a_daemon_that_is_killed_again_and_again(coppice, daemon, api):
    workers = start_both(coppice)
    coppice("submit", EXAMPLE, "--candidates", 10**6)
    for kills in range(4):
        if kills:
            crash(daemon)
            daemon = coppice.serve()
        goal = summary(api).counts.generated + 5
        until(lambda goal=goal: summary(api).counts.generated >= goal)
    budget = coppice.json("pause")["counts"]["generated"] + 5
    coppice("submit", EXAMPLE, "--candidates", budget)
    api.ResumeProblem(problem=PROBLEM)
    assert coppice.finished()["counts"]["generated"] == budget
    assert failed_attempts(api) == []
    assert [worker.poll() for worker in workers] == [None, None]


@each_language
def test_a_result_outlasts_a_killed_daemon_and_a_request_to_stop(
    coppice, daemon, api, relay, language
):
    reporting = relay.hold("ReportResult")
    worker = start_behind(relay, coppice, language)
    coppice("submit", EXAMPLE)
    relay.saw("ReportResult")
    crash(daemon)
    worker.terminate()
    worker.said("stopping")
    reporting.set()
    relay.saw("ReportResult", times=3)

    coppice.serve()
    assert worker.wait() == 0
    seed, *proposed = coppice.export(PROBLEM)
    assert seed["status"] == "passed"
    assert language == "go" or len(proposed) == 1
    assert failed_attempts(api) == []


@each_language
def test_a_second_signal_stops_a_worker_at_once(coppice, relay, language):
    relay.hold("ReportResult")
    worker = start_behind(relay, coppice, language)
    coppice("submit", EXAMPLE)
    relay.saw("ReportResult")
    worker.terminate()
    worker.said("stopping")
    worker.terminate()
    assert worker.wait() == -signal.SIGTERM


@each_language
def test_a_lease_whose_answer_was_lost_is_handed_over_again(coppice, api, relay, language):
    lost = []

    def loses(name, answer):
        if name != "AcquireTask" or not answer or lost:
            return False
        lost.append(answer)
        return True

    relay.loses = loses
    start_behind(relay, coppice, language)
    coppice("submit", EXAMPLE, "--candidates", 3)
    assert coppice.finished()["counts"]["passed"] == 3
    assert lost and failed_attempts(api) == []


@each_language
def test_heartbeats_keep_a_lease_past_its_term(coppice, api, relay, language):
    coppice("submit", EXAMPLE, "--candidates", 1)
    _, finish = start_slowly(relay, coppice, language)
    # The daemon's own clock: a later and longer lease runs out in silence.
    api.submit("clock")
    api.worker("ROLE_GENERATE", lease_ttl="7s").acquire()
    until(lambda: failed_attempts(api, "clock"))
    finish()
    assert coppice.finished(PROBLEM)["counts"]["passed"] == 1
    assert failed_attempts(api) == []


@each_language
def test_without_heartbeats_the_lease_is_lost_and_its_work_dropped(coppice, api, relay, language):
    beating = relay.hold("Heartbeat")
    coppice("submit", EXAMPLE, "--candidates", 1)
    worker, _ = start_slowly(relay, coppice, language)
    (lost,) = until(lambda: failed_attempts(api))
    assert "silent" in lost.fault.message
    beating.set()
    worker.said(f"dropped task {lost.task_id}")
    relay.saw("ReleaseTask")
    relay.saw("AcquireTask", times=2)
    assert "ReportResult" not in relay.calls


@each_language
def test_a_worker_whose_name_is_taken_exits(coppice, api, language):
    first = start(coppice, language, "--name", "twin")
    first.said("registered")
    start(coppice, language, "--name", "twin").said("registered")
    coppice("submit", EXAMPLE)
    start_other(coppice, language)
    assert first.wait() == 1
    first.said("another process has registered")


def test_the_verifier_fetches_a_file_once_for_all_problems(coppice, relay):
    start_behind(relay, coppice, "go")
    for name in "ab":
        coppice("submit", EXAMPLE, "--name", name, "--candidates", 3)
        assert coppice.finished(name)["counts"]["passed"] == 3
    assert relay.calls.count("FetchBlob") == 1
    assert relay.calls.count("GetBundle") <= 2


def test_a_bad_route_is_a_failure(coppice, api):
    start(coppice, "go")
    coppice("submit", EXAMPLE)
    seed = (EXAMPLE / "seed.txt").read_text()
    for content in (seed + "palm", seed + "oak", seed.replace("oak\n", "")):
        api.SubmitCandidate(problem=PROBLEM, content=content)
    until(lambda: summary(api).counts.failed == 3)
    assert [each["failure"]["message"] for each in coppice.export(PROBLEM)[1:]] == [
        "there is no stop palm",
        "the route comes twice to oak",
        "the route misses oak",
    ]


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("map.json", lambda text: text[:50], "the verifier cannot work: map.json"),
        ("problem.yaml", lambda text: text.replace("[seed.txt]", "[]"), "needs a seed"),
        ("seed.txt", lambda text: text + "palm", "cannot be untangled"),
    ],
    ids=["go", "typescript-fatal", "typescript-rejected"],
)
def test_broken_machinery_is_a_fault_that_pauses_the_problem(coppice, api, name, change, cause):
    start_both(coppice)
    submit_changed(coppice, name, change)
    until(lambda: coppice.json("status")["state"] == "paused")
    assert cause in failed_attempts(api)[-1].fault.message
    assert summary(api).counts.generated == 0

"""Who may call what, over gRPC and over HTTP."""

import base64
import hashlib
import json
import re
import ssl
import stat
import subprocess
import urllib.request

import certificates
import grpc
import pytest
from harness import BINARY, until
from stranger import METHODS, Api
from web_site import JSON, serve

TOKENS = {
    "owner": ["--role", "owner"],
    "reader": ["--role", "reader"],
    "worker": ["--role", "worker"],
    "generator": ["--role", "worker", "--work", "generate"],
    "tenant": ["--role", "owner", "--namespace", "theirs"],
}
REFUSALS = {"BAD_TOKEN": 401, "FORBIDDEN": 403}


def roles_for(method):
    """Worked out from the names alone, so that a new RPC is held to the rules too."""
    service = method.containing_service.name
    if method.name == "GetDemand":
        return {"owner", "reader", "worker"}
    if service == "WorkerService":
        return {"owner", "worker"}
    reads = method.name.startswith(("Get", "List", "Stream", "Download", "Find"))
    return {"owner", "reader"} if reads and service != "AdminService" else {"owner"}


def over_http(method):
    if method.containing_service.name == "WorkerService":
        return method.name in ("ReportResult", "ReleaseTask")
    return method.containing_service.name != "AdminService" and not method.client_streaming


class Guarded:
    def __init__(self, coppice):
        self.secrets = {
            name: coppice("token", "create", name, *words, "--db", "daemon.db").stdout.strip()
            for name, words in TOKENS.items()
        }
        self.site = serve(coppice)
        coppice.env["COPPICE_TOKEN"] = self.secrets["owner"]
        self.secrets |= {"nobody": None, "guesser": "a" * 40}
        self.address = coppice.address

    def __getitem__(self, who):
        return Api(self.address, self.secrets[who])

    def header(self, who):
        return {"Authorization": f"Bearer {self.secrets[who]}"} if self.secrets[who] else {}

    def grpc(self, who, method, fields):
        if method.client_streaming:
            return self[who].outcome(method.name, [])
        return self[who].outcome(method.name, **fields)

    def http(self, who, method, fields):
        route = f"api/v1/{method.name}"
        if method.server_streaming:
            query = "&".join(f"{key}={value}" for key, value in fields.items())
            answer = self.site.open(f"{route}?{query}", headers=self.header(who))
        else:
            answer = self.site.open(route, "POST", json.dumps(fields), JSON | self.header(who))
        with answer:
            return answer.status


@pytest.fixture
def guarded(coppice):
    return Guarded(coppice)


def test_every_rpc_and_route_follows_the_roles(guarded):
    for method in METHODS.values():
        for who in ("nobody", "guesser", "reader", "worker", "owner"):
            refusal = "FORBIDDEN" if who in TOKENS else "BAD_TOKEN"
            refusal = None if who in roles_for(method) else refusal
            outcome = guarded.grpc(who, method, {})
            assert (outcome if outcome in REFUSALS else None) == refusal, (method.name, who)
            status = guarded.http(who, method, {})
            if over_http(method) or refusal == "BAD_TOKEN":
                refused = status if status in REFUSALS.values() else None
                assert refused == REFUSALS.get(refusal), (method.name, who)
            else:
                assert status == 404, (method.name, who)

    def statuses(route):
        callers = ("nobody", "guesser", "worker", "reader")
        return [guarded.site.open(route, headers=guarded.header(who)).status for who in callers]

    assert statuses("healthz") == [200] * 4
    assert statuses("") == [401, 401, 401, 200]
    for route in ("metrics", "app.js", "app.css", "icon.svg"):
        assert statuses(route) == [401, 401, 403, 200]


def test_every_rpc_and_route_keeps_a_tenant_to_its_namespaces(guarded):
    guarded["owner"].submit("ours")
    tenant = guarded["tenant"]
    tenant.submit("mine", memory={"namespace": "theirs"})
    for method in METHODS.values():
        field = method.input_type.fields_by_name.get("problem")
        if method.containing_service.name == "AdminService" and method.name != "DeleteProblem":
            assert guarded.grpc("tenant", method, {}) == "FORBIDDEN", method.name
        elif field and not field.message_type:
            assert guarded.grpc("tenant", method, {"problem": "ours"}) == "FORBIDDEN", method.name
            if over_http(method):
                assert guarded.http("tenant", method, {"problem": "ours"}) == 403, method.name
            if "reader" in roles_for(method):
                assert guarded.grpc("tenant", method, {"problem": "mine"}) != "FORBIDDEN"

    for taken in ({"name": "new"}, {"name": "ours", "memory": {"namespace": "theirs"}}):
        with pytest.raises(grpc.RpcError, match="does not reach"):
            tenant.submit(**taken)
    streamed = tenant.SubmitCandidates([{"candidate": {"problem": "ours", "content": "x = 1"}}])
    assert "does not reach" in streamed.outcomes[0].error_message
    assert tenant.reason("StreamEvents") == "FORBIDDEN"
    guarded["owner"].SubmitCandidate(problem="ours", content="x = 1")
    assert [each.name for each in tenant.ListProblems().summaries] == ["mine"]
    assert not tenant.ListWorkers().queues and guarded["owner"].ListWorkers().queues
    assert b"ours" not in guarded.site.open("metrics", headers=guarded.header("tenant")).read()
    worker = tenant.worker("ROLE_VERIFY")
    assert not tenant.AcquireTask(worker=worker.id, request_id="1").HasField("lease")
    assert guarded["worker"].worker("ROLE_VERIFY").acquire().problem == "ours"


def test_a_lease_and_a_name_belong_to_their_token(guarded, coppice):
    guarded["owner"].submit(files={"a": "b"})
    mine, other = guarded["worker"].worker("ROLE_GENERATE"), guarded["generator"]
    lease = mine.acquire()
    for name in ("ReportResult", "ReleaseTask", "GetBundle", "FetchBlob"):
        assert other.reason(name, lease_token=lease.token) == "FORBIDDEN"
    offer = {"role": "ROLE_GENERATE", "names": ["mine"]}
    assert other.reason("RegisterWorker", worker=mine.id, offer=offer) == "FORBIDDEN"
    assert other.reason("AcquireTask", worker=mine.id, request_id="1") == "WORKER_REPLACED"
    other.DeregisterWorker(worker=mine.id)
    assert not mine.api.Heartbeat(worker=mine.id, lease_tokens=[lease.token]).unwanted_tokens

    renewed = coppice("token", "create", "worker", "--role", "worker", "--replace").stdout.strip()
    assert mine.api.reason("GetBundle", lease_token=lease.token) == "BAD_TOKEN"
    mine.api = Api(coppice.address, renewed)
    assert mine.report(lease, proposal={"content": "x = 1"}) == 1


def test_a_generator_learns_nothing_of_a_holdout(guarded):
    stages = [{"worker": "mine"}, {"worker": "mine", "holdout": True, "private": ["answers"]}]
    owner, api = guarded["owner"], guarded["generator"]
    settings = {"budget": {"candidates": 1}, "selection": {"by": [{"score": {}}]}}
    owner.submit(files={"answers": "HIDDEN", "open": "shown"}, stages=stages, **settings)
    generator, verifier = api.worker("ROLE_GENERATE"), guarded["worker"].worker("ROLE_VERIFY")
    generator.propose("x = 1")
    verifier.score()
    verifier.report(verifier.acquire(), verdict={"metrics": {"score": 777}, "feedback": "HIDDEN"})
    owner.RaiseBudget(problem="p", budget={"candidates": 2})

    lease = generator.acquire()
    assert lease.brief.parents[0].id == 1
    assert "HIDDEN" not in str(lease) and "777.0" not in str(lease)
    assert [file.path for file in api.GetBundle(lease_token=lease.token).bundle.files] == ["open"]
    hidden = hashlib.sha256(b"HIDDEN").hexdigest()
    assert api.reason("FetchBlob", lease_token=lease.token, hash=hidden) == "NOT_LEASED"
    assert api.reason("DownloadBlob", hash=hidden) == "FORBIDDEN"
    for role in ("ROLE_VERIFY", "ROLE_JUDGE"):
        with pytest.raises(grpc.RpcError, match="may not"):
            api.worker(role)


def test_revoking_ends_streams_and_workers_and_leaves_the_door_shut(guarded, coppice):
    guarded["owner"].submit()
    stream = guarded["reader"].StreamEvents(follow=True)
    next(stream)
    coppice.write("secret", "\ufeff" + guarded.secrets["worker"] + "\r\n")
    worker = coppice.start("worker", "--role", "generate", "--token-file", "secret")
    worker.said("attached")
    for name in ("reader", "worker", "generator", "tenant", "owner"):
        coppice("token", "revoke", name)
    with pytest.raises(grpc.RpcError, match="revoked"):
        list(stream)
    assert worker.wait() == 3
    assert guarded["nobody"].reason("ListProblems") == "BAD_TOKEN"
    assert coppice("token", "list", "--db", "daemon.db").stdout.count("revoked") == 5
    stored = b"".join(
        (coppice.folder / name).read_bytes() for name in ("daemon.db", "daemon.db-wal")
    )
    secret = guarded.secrets["owner"].encode()
    assert secret not in stored and hashlib.sha256(secret).hexdigest().encode() in stored


def test_a_secret_of_ones_own_can_be_given_again(coppice):
    coppice.write("secret", "s" * 40)
    words = "token", "create", "a", "--secret-file", "secret", "--db", "daemon.db"
    for _ in range(2):
        assert coppice(*words, "--role", "reader").stdout == ""
    assert "replace" in coppice(*words, "--role", "owner", status=2).stderr
    coppice("token", "revoke", "a", "--db", "daemon.db")
    assert "revoked" in coppice(*words, "--role", "reader", "--replace", status=2).stderr
    coppice.write("secret", "short")
    assert "32 to 200" in coppice(*words, "--role", "reader", status=2).stderr


def test_a_secret_file_is_made_once_and_for_its_owner_alone(coppice):
    words = "token", "create", "a", "--role", "owner", "--db", "daemon.db"
    assert coppice(*words, "--secret-file", "kept").stdout == ""
    secret = coppice.read("kept")
    assert coppice.json(*words, "--secret-file", "kept")["secret"] == ""
    coppice(*words, "--secret-file", "refused", status=2)
    assert not (coppice.folder / "refused").exists()
    assert "delete that file" in coppice(*words, "--secret-file", "kept", "--replace").stderr
    assert coppice.read("kept") == secret and (coppice.folder / "kept").stat().st_mode & 0o77 == 0
    coppice.serve()
    assert Api(coppice.address, secret.strip()).outcome("ListTokens") == "OK"


def test_limits_refuse_and_the_daemon_goes_on(guarded, coppice):
    slow = coppice("token", "create", "slow", "--role", "reader", "--rate", 1).stdout.strip()
    api = Api(coppice.address, slow)
    assert {api.outcome("GetDaemon") for _ in range(50)} == {"OK", "RATE_LIMITED"}
    bearer = {"Authorization": f"Bearer {slow}"}
    answers = [guarded.site.open("api/v1/GetDaemon", "GET", None, bearer) for _ in range(5)]
    assert (429, "1") in [(each.status, each.headers["Retry-After"]) for each in answers]

    owner = guarded["owner"]
    with pytest.raises(grpc.RpcError, match="larger than max"):
        owner.SubmitCandidate(problem="p", content="x" * (33 << 20))
    for nested in ("[" * 100_000, '{"problem":' * 100_000):
        headers = JSON | guarded.header("owner")
        assert guarded.site.open("api/v1/SubmitProblem", "POST", nested, headers).status == 400
    groups = owner.channel.unary_unary("/coppice.v1.SearchService/SubmitProblem")
    with pytest.raises(grpc.RpcError):
        groups(b"\x7b" * 1_000_000, metadata=owner.metadata)

    owner.submit()
    # The command line waits its turn.
    coppice("export", "p", "--token-file", coppice.write("slow", slow))
    streams = [owner.StreamEvents(follow=True) for _ in range(256)]
    for stream in streams:
        next(stream)
    assert owner.reason("StreamEvents") == "OVERLOADED"
    streams.pop().cancel()
    until(lambda: owner.outcome("StreamEvents") == "OK")


@pytest.mark.parametrize(
    "files",
    [
        [{"path": "../out"}],
        [{"path": "/tmp/out"}],
        [{"path": ".git/config"}],
        [{"path": "a/out"}, {"path": "a", "link": "/tmp"}],
    ],
)
def test_a_bundle_cannot_name_a_place_outside_its_folder(coppice, files):
    coppice.serve()
    api = Api(coppice.address)
    empty = hashlib.sha256(b"").hexdigest()
    api.UploadBlob([{"hash": empty}])
    problem = {"name": "p", "statement": "s", "stages": [{"command": {"shell": "true"}}]}
    problem |= {"candidate": {"kind": "CANDIDATE_KIND_PATCH"}}
    hashed = [file if "link" in file else file | {"hash": empty} for file in files]
    with pytest.raises(grpc.RpcError, match="files"):
        api.SubmitProblem(problem=problem | {"files": hashed})
    api.SubmitProblem(problem=problem | {"files": [{"path": "in", "hash": empty}]})


@pytest.mark.parametrize("flag", ["--listen", "--http"])
def test_beyond_loopback_needs_tls_and_a_token(coppice, flag):
    """Each is refused before a socket is opened."""
    made = certificates.make(coppice.folder / "tls")
    words = "serve", "--db", "daemon.db", "--listen", "127.0.0.1:0", flag, "0.0.0.0:0"
    assert re.search("needs TLS .* and a token", coppice(*words, status=2).stderr)
    assert "needs a token" in coppice(*words, "--insecure", status=2).stderr
    assert "needs TLS" in coppice(*words, "--no-tokens", status=2).stderr
    tls = "--tls-cert", made.cert, "--tls-key", made.key
    assert "needs a token" in coppice(*words, *tls, status=2).stderr
    coppice("token", "create", "a", "--role", "owner", "--db", "daemon.db")
    assert "needs TLS" in coppice(*words, status=2).stderr
    assert "is not the key" in coppice(*words, *tls[:3], made.client_key, status=2).stderr


def test_a_token_does_not_leave_the_machine_in_clear(coppice):
    coppice.env["COPPICE_TOKEN"] = "s" * 40
    assert "in clear" in coppice("list", "--server", "0.0.0.0:1", status=2).stderr


def test_mutual_tls_guards_both_ports(coppice):
    ours, theirs = (certificates.make(coppice.folder / name) for name in ("ours", "theirs"))
    secret = coppice("token", "create", "a", "--role", "owner", "--db", "daemon.db").stdout.strip()
    site = serve(
        coppice, "--tls-cert", ours.cert, "--tls-key", ours.key, "--tls-client-ca", ours.ca
    )
    coppice.env["COPPICE_TOKEN"] = secret

    def identity(made):
        return "--tls-cert", made.client_cert, "--tls-key", made.client_key

    coppice("list", "--tls-ca", ours.ca, *identity(ours))
    assert "--tls-ca" in coppice("list", status=3).stderr
    coppice("list", "--tls-ca", ours.ca, status=3)
    coppice("list", "--tls-ca", ours.ca, *identity(theirs), status=3)
    coppice("list", "--tls-ca", theirs.ca, *identity(ours), status=3)
    coppice.start("worker", "--role", "judge", "--tls-ca", theirs.ca).said("fit its TLS")

    login = {"Authorization": "Basic " + base64.b64encode(f"me:{secret}".encode()).decode()}
    page = urllib.request.Request(f"https://{site.host}/", headers=login)
    context = ssl.create_default_context(cafile=ours.ca)
    with pytest.raises(OSError):
        urllib.request.urlopen(page, context=context)
    context.load_cert_chain(ours.client_cert, ours.client_key)
    assert urllib.request.urlopen(page, context=context).status == 200


def test_a_unix_socket_is_its_users_alone(coppice):
    coppice("token", "create", "a", "--role", "reader", "--db", "daemon.db")
    coppice.address = "unix:daemon.sock"
    daemon = coppice.serve()
    for name in ("daemon.sock", "daemon.db", "daemon.db-wal"):
        assert stat.S_IMODE((coppice.folder / name).stat().st_mode) == 0o600
    assert "in use" in coppice("serve", "--listen", coppice.address, status=3).stderr
    coppice("token", "create", "b", "--role", "owner")
    daemon.kill()
    daemon.wait()
    coppice.serve()
    assert len(coppice("token", "list", "--json").stdout.splitlines()) == 2


def test_a_run_and_its_commands_work_on_a_guarded_database_and_see_no_token(coppice):
    coppice.env["COPPICE_TOKEN"] = "s" * 40
    coppice("token", "create", "a", "--role", "reader", "--db", "out/coppice.db")
    command = "echo \"x = 2 + len('$COPPICE_TOKEN')\" > {output}"
    coppice.problem("x = 1\n", generators=[{"command": command}])
    assert coppice.run("--candidates", 1)["best"]["score"] == 2


def test_a_first_token_cannot_lock_its_maker_out_and_its_file_is_private(coppice):
    coppice.serve()
    assert "lock you out" in coppice("token", "create", "w", "--role", "worker", status=2).stderr
    file = coppice.write("me.token", "")
    with file.open("w") as out:
        argv = [BINARY, "token", "create", "me", "--role", "owner"]
        subprocess.run(argv, stdout=out, env=coppice.env, check=True)
    assert file.stat().st_mode & 0o777 == 0o600
    coppice("list", "--token-file", file)

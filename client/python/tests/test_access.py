import os
import sys
import threading
from pathlib import Path

import coppice
import pytest
from support import BINARY, ROOT, number, settled, submit, until, write_folder

sys.path.append(str(ROOT / "tests/end_to_end"))
import certificates


class Guarded:
    """A daemon behind TLS and tokens. `owner` comes by its Unix socket."""

    def __init__(self, processes, mutual=False):
        self.tls = certificates.make("tls")
        words = ["--listen=127.0.0.1:0", "--listen=unix:socket"]
        words += [f"--tls-cert={self.tls.cert}", f"--tls-key={self.tls.key}"]
        words += [f"--tls-client-ca={self.tls.ca}"] * mutual
        daemon = processes.start(BINARY, "serve", *words)
        self.address = daemon.said(r"coppice.db on .*?(127.0.0.1:\d+)")[1]
        daemon.said("on unix:")
        self.owner = coppice.Client("unix:socket")
        self.admin = self.owner.admin()
        self.secret = self.admin.create_token("owner", "owner")

    def client(self, **settings):
        return coppice.Client(self.address, **{"tls_ca": self.tls.ca} | settings)

    def client_as(self, name, role, **limits):
        return self.client(token=self.admin.create_token(name, role, **limits))


@pytest.fixture
def guarded(processes):
    return Guarded(processes)


def test_each_role_can_do_its_part_and_no_more(guarded):
    search = submit(guarded.client(token=guarded.secret))
    worker = guarded.client_as("w", "worker", work=["verify"])
    reader = guarded.client_as("r", "reader")
    with coppice.verifier(number).start(worker):
        assert settled(reader.search("p"), 1).score == 1
    assert next(reader.stream_events()).problem == search.name

    generator = coppice.generator(lambda brief: "x = 2", name="g").start(worker)
    for call in (reader.search("p").pause, reader.admin().tokens, worker.summaries, generator.wait):
        with pytest.raises(coppice.ForbiddenError):
            call()
    for token in (None, "x" * 40):
        with pytest.raises(coppice.BadTokenError) as caught:
            guarded.client(token=token).summaries()
        assert caught.value.reason == "bad_token"


def test_a_token_sees_only_its_namespaces(guarded):
    for name in "ab":
        submit(guarded.owner, name, memory={"namespace": name})
    limited = guarded.client_as("r", "reader", namespaces=["a"])
    assert [each.name for each in limited.summaries()] == ["a"]
    with pytest.raises(coppice.CoppiceError):
        limited.search("b").summary()


def test_the_variables_reach_clients_and_workers_and_arguments_come_first(guarded, monkeypatch):
    monkeypatch.setenv("COPPICE_SERVER", guarded.address)
    monkeypatch.setenv("COPPICE_TLS_CA", str(guarded.tls.ca))
    monkeypatch.setenv("COPPICE_TOKEN", guarded.secret)
    search = submit(coppice.Client())
    with coppice.verifier(number).start():
        assert settled(search, 1).score == 1

    Path("wrong").write_text("x" * 40)
    monkeypatch.setenv("COPPICE_TOKEN_FILE", "wrong")
    with pytest.raises(coppice.BadTokenError):
        coppice.Client().summaries()
    Path("right").write_bytes(f"{guarded.secret}\r\n".encode())
    for settings in ({"token": guarded.secret}, {"token_file": "right"}):
        assert coppice.Client(**settings).submit(write_folder()).name == "from-file"


def test_mutual_tls_reaches_the_binary_that_submits_a_folder(processes):
    guarded = Guarded(processes, mutual=True)
    own = {"tls_cert": guarded.tls.client_cert, "tls_key": guarded.tls.client_key}
    assert guarded.client(token=guarded.secret, **own).submit(write_folder()).name == "from-file"
    stranger = certificates.make("other")
    for settings in ({}, own | {"tls_ca": stranger.ca}, {"tls_ca": None}):
        with pytest.raises(coppice.UnavailableError):
            guarded.client(token=guarded.secret, patience=0, **settings).summaries()


def test_a_daemon_of_its_own_ignores_the_variables(monkeypatch):
    monkeypatch.setenv("COPPICE_TOKEN", "x" * 40)
    monkeypatch.setenv("COPPICE_TLS_CA", str(certificates.make("tls").ca))
    with coppice.serve("out") as client:
        assert client.submit(write_folder()).name == "from-file"
        assert os.stat(client.server.removeprefix("unix:")).st_mode & 0o077 == 0
        client.admin().create_token("first", "reader")
        assert len(client.summaries()) == 1
        # Any other client shows its token, on a socket too.
        with pytest.raises(coppice.BadTokenError):
            coppice.Client(client.server).summaries()
    result = coppice.run(statement="Raise x.", seeds=["x = 1"], verifier=number, candidates=2)
    assert result.summary.counts.generated == 2


def test_a_revoked_worker_stops_and_its_successor_delivers_its_answer(guarded):
    started, revoked = threading.Event(), threading.Event()
    calls = []

    @coppice.verifier(name="number")
    def slow(content):
        calls.append(content)
        started.set()
        revoked.wait()
        return 7

    search = submit(guarded.owner)
    client = guarded.client_as("w", "worker")
    worker = slow.start(client)
    until(started.is_set)
    assert guarded.admin.revoke_token("w").revoke_time
    revoked.set()
    with pytest.raises(coppice.BadTokenError):
        worker.wait()
    with slow.start(guarded.client_as("w", "worker", replace=True)):
        assert settled(search, 1).score == 7
    assert len(calls) == 1


def test_revoking_ends_a_stream_that_follows(guarded):
    submit(guarded.owner)
    stream = guarded.client_as("r", "reader").stream_events()
    next(stream)
    guarded.admin.revoke_token("r")
    with pytest.raises(coppice.BadTokenError):
        list(stream)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"server": "daemon.invalid:7411", "token": "t"}, "in the clear"),
        ({"server": "127.0.0.1.invalid:7411", "token": "t"}, "in the clear"),
        ({"token": "two words"}, "characters"),
        ({"token_file": os.devnull}, "empty"),
        ({"token": "t", "token_file": "f"}, "not both"),
        ({"tls_ca": os.devnull}, "no PEM file"),
        ({"tls_ca": "a", "tls_cert": "b"}, "go together"),
        ({"tls_cert": "a", "tls_key": "b"}, "needs tls_ca"),
    ],
)
def test_wrong_settings_are_refused_before_any_call(settings, complaint):
    with pytest.raises(ValueError, match=complaint):
        coppice.Client(**settings)


def test_insecure_lets_a_token_go_in_the_clear(daemon, client, monkeypatch):
    secret = client.admin().create_token("o", "owner")
    assert coppice.Client(daemon.address, token=secret).summaries() == []
    # It leads to this machine, though by no name that counts as loopback.
    server = f"ipv4:{daemon.address}"
    with pytest.raises(ValueError, match="in the clear"):
        coppice.Client(server, token=secret)
    assert coppice.Client(server, token=secret, insecure=True).summaries() == []
    monkeypatch.setenv("COPPICE_INSECURE", "1")
    assert coppice.Client(server, token=secret).summaries() == []

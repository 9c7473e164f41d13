import coppice
import pytest
from support import BINARY, Daemon, Processes, number


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COPPICE", BINARY)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    # Nothing listens there, so no default leads off this machine.
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1/v1")
    monkeypatch.setenv("COPPICE_SERVER", "127.0.0.1:1")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    for name in ("TOKEN", "TOKEN_FILE", "TLS_CA", "TLS_CERT", "TLS_KEY", "INSECURE"):
        monkeypatch.delenv(f"COPPICE_{name}", raising=False)


@pytest.fixture
def processes():
    started = Processes()
    yield started
    started.close()


@pytest.fixture
def daemon(processes):
    return Daemon(processes)


@pytest.fixture
def client(daemon):
    with coppice.Client(daemon.address) as opened:
        yield opened


@pytest.fixture
def verifying(client):
    """A worker for the stages of `support.submit`."""
    worker = coppice.verifier(number).start(client)
    yield
    worker.stop(0)

"""How calls reach a model: their limits, proxies and certificates."""

import ssl
import subprocess
import threading
import time

import pytest
from scripted_model import ScriptedModel, refusal


class Crowd:
    """A server that has room for so many calls at once, and refuses the rest."""

    def __init__(self, model, room):
        self.model, self.seats = model, threading.Semaphore(room)
        self.refused = 0
        model.script = self

    def __call__(self, number):
        if not self.seats.acquire(blocking=False):
            self.refused += 1
            return refusal(429, code="rate_limit_exceeded")
        time.sleep(0.1)
        self.seats.release()
        return self.model.improve(number)


def search(coppice, candidates, **settings):
    coppice.problem(generators=[{"model": {"name": "m"} | settings}], selection="score")
    summary = coppice.run("--candidates", candidates, "--workers", 8)
    assert summary["counts"]["generated"] == candidates


def test_a_models_concurrency_is_kept(coppice, model):
    crowd = Crowd(model, 2)
    search(coppice, 12, max_concurrency=2)
    assert crowd.refused == 0


def test_concurrency_adapts_to_refusals(coppice, model):
    crowd = Crowd(model, 2)
    search(coppice, 20)
    assert crowd.refused < 20


def test_calls_go_through_the_proxy_unless_exempt(coppice, model):
    coppice.env["http_proxy"] = model.url.removesuffix("/v1")
    search(coppice, 1, api_base="http://127.0.0.1:1/v1")
    coppice.env["no_proxy"] = "127.0.0.1"
    search(coppice, 2)
    assert model.paths == ["http://127.0.0.1:1/v1/chat/completions", "/v1/chat/completions"]


@pytest.mark.parametrize("variable", ["CURL_CA_BUNDLE", "SSL_CERT_FILE"])
def test_a_private_authority_is_trusted_only_when_named(coppice, variable):
    certificate, key = coppice.folder / "certificate.pem", coppice.folder / "key.pem"
    make = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=t -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run([*make.split(), "-out", certificate, "-keyout", key], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    model = ScriptedModel(context)
    try:
        coppice.problem()
        words = ("run", "p", "--model", "m", "--candidates", 1, "--api-base", model.url)
        assert "CURL_CA_BUNDLE" in coppice(*words, status=3).stderr
        coppice.env[variable] = str(certificate)
        assert coppice.json(*words)["best"]["score"] == 2
    finally:
        model.close()

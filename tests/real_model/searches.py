"""Searches with a real model behind llama.cpp's server. `run` sets these up and starts them.

The model is too small to reply well, so no test asks for a good candidate.
"""

import json
import os
import re
import urllib.request
from collections import Counter

import pytest
from harness import Background, Workplace, until

pytestmark = pytest.mark.timeout(600)

APIS = pytest.mark.parametrize("api", ["chat", "responses", "messages"])
CONTEXT_TOKENS = 2048
REPLY_TOKENS = 96
CANDIDATES = 6

STATEMENT = "Write one line of Python that sets x to a large number, such as x = 500."
# What a reply, or the program in it, can be blamed for.
NAMED_FAILURES = {
    *("no_edit", "search_not_found", "search_ambiguous", "outside_block", "truncated", "unchanged"),
    *("crash", "timeout", "out_of_memory", "bad_result"),
}


class Server:
    def __init__(self, log):
        argv = ["llama-server", "--model", os.environ["REAL_MODEL"], "--offline", "--metrics"]
        argv += ["--host", "127.0.0.1", "--port", "0", "--threads", "1", "--parallel", "1"]
        self.process = Background([*argv, "--ctx-size", str(CONTEXT_TOKENS)], log)

    def wait_until_ready(self):
        def url():
            said = self.process.log.read_text(errors="replace")
            assert self.process.poll() is None, said
            found = re.search(r"listening on (http://127\.0\.0\.1:\d+)\s", said)
            return found and found[1]

        self.url = until(url)

    def ask(self, route, data=None):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"{self.url}/{route}", data, timeout=60) as answer:
            return answer.read().decode()

    def counter(self, name):
        return int(re.search(rf"^llamacpp:{name} (\d+)$", self.ask("metrics"), re.M)[1])

    def tokens_in(self, text):
        answer = self.ask("tokenize", json.dumps({"content": text}).encode())
        return len(json.loads(answer)["tokens"])


@pytest.fixture
def server(tmp_path):
    """One for each test, so that its cache is empty and its counts are the test's own."""
    server = Server(tmp_path / "llama-server.log")
    try:
        server.wait_until_ready()
        yield server
    finally:
        server.process.kill()
        server.process.wait()


@pytest.fixture
def coppice(tmp_path, server):
    workplace = Workplace(tmp_path)
    workplace.env["OPENAI_BASE_URL"] = f"{server.url}/v1"
    yield workplace
    workplace.close()


def generator(api, **settings):
    return {"model": {"name": "smol", "api": api, "max_tokens": REPLY_TOKENS} | settings}


def outcome(candidate):
    return candidate["failure"]["kind"] if "failure" in candidate else candidate["status"]


@APIS
def test_each_reply_is_counted_and_ends_as_a_candidate_or_a_named_failure(coppice, server, api):
    # Many of its replies run into the limit, which would otherwise pause the search.
    patience = {"faults": CANDIDATES + 1}
    coppice.problem("x = 1\n", statement=STATEMENT, generators=[generator(api)], stop=patience)
    spent = coppice.run("--candidates", CANDIDATES, "--workers", 1)["spent"]
    _seed, *candidates = coppice.export()
    outcomes = Counter(map(outcome, candidates))
    print(f"{api}: {dict(outcomes)}\n{spent}")

    assert len(candidates) == CANDIDATES
    assert outcomes.keys() <= {"passed", "duplicate", *NAMED_FAILURES}
    assert all(each["failure"]["message"] for each in candidates if "failure" in each)

    # The server counts only those tokens of a prompt that it had to work through.
    assert not spent["estimated"]
    assert spent["input_tokens"] - spent["cached_tokens"] == server.counter("prompt_tokens_total")
    assert spent["output_tokens"] == server.counter("tokens_predicted_total")

    first, *later = (candidate["usage"]["cached_tokens"] for candidate in candidates)
    prompt = coppice("show", candidates[0]["id"], "--prompt", "--db", "out").stdout
    system = re.search(r"== prompt: system ==\n(.+)", prompt)[1]
    assert first == 0
    assert min(later) >= server.tokens_in(system) + server.tokens_in(STATEMENT)


@APIS
def test_a_reply_that_meets_the_token_limit_is_named_as_cut_off(coppice, api):
    """llama.cpp's Responses API calls such a reply `completed`."""
    coppice.problem(generators=[generator(api, max_tokens=2, temperature=0)])
    assert coppice.run("--candidates", 1)["spent"]["output_tokens"] == 2
    assert outcome(coppice.export()[1]) == "truncated"


@APIS
def test_a_prompt_beyond_the_context_pauses_the_search_and_says_why(coppice, api):
    coppice.problem(statement="Raise x. " * CONTEXT_TOKENS, generators=[generator(api)])
    said = coppice("run", "p", "--out", "out", "--candidates", 1, status=3).stderr
    assert "context size" in said and f"{CONTEXT_TOKENS} tokens" in said
    assert len(coppice.export()) == 1

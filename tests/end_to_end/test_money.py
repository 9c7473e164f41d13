"""What calls are counted at, and that a budget holds."""

import os
import re
import threading
import time
from pathlib import Path

import genai_prices
import pytest
from harness import ROOT, program, until
from provider_answers import chat, messages, streamed
from scripted_model import completion, fenced, refusal, tool

# A scripted answer costs $0.20.
PRICED = {"name": "m", "input_price": 1000, "output_price": 10000}


class Greedy:
    """A model that writes little once, and then all that its limit lets it, at $10 a million."""

    def __init__(self, model, answer=None):
        self.model, self.answer = model, answer or model.improve
        self.billed = self.running = self.most_at_once = 0
        self.lock = threading.Lock()
        model.script = self

    def __call__(self, number):
        request = self.model.requests[number - 1]
        limit = request.get("max_tokens") or request.get("max_completion_tokens") or 20_000
        tokens = 100 if number == 1 else min(limit, 20_000)
        with self.lock:
            self.billed += tokens * 10 / 1e6
            self.running += 1
            self.most_at_once = max(self.most_at_once, self.running)
        time.sleep(0.3)
        with self.lock:
            self.running -= 1
        answer = self.answer(number)
        status, headers, body = completion(answer) if isinstance(answer, str) else answer
        return status, headers, body | {"usage": {"prompt_tokens": 1, "completion_tokens": tokens}}


def at_ten(name, **settings):
    return {"name": name, "api": "chat", "input_price": 0, "output_price": 10} | settings


@pytest.mark.parametrize(
    ("name", "seller", "answer"),
    [
        ("gpt-6-sol", "openai", chat),
        ("anthropic:claude-sonnet-5-5", "anthropic", messages),
        ("gemini:gemini-3.8-flash", "google", chat),
        ("bedrock:anthropic.claude-opus-5-5", "aws", messages),
    ],
)
def test_a_listed_model_costs_what_the_tables_own_package_says(
    coppice, model, name, seller, answer
):
    coppice.problem()
    model.play(streamed(answer(fenced(program(2)))))
    summary = coppice.run("--model", name, "--api-base", model.url, "--candidates", 1)
    used = genai_prices.Usage(
        input_tokens=1000, cache_read_tokens=600, cache_write_tokens=100, output_tokens=50
    )
    theirs = genai_prices.calc_price(used, name.split(":")[-1], provider_id=seller)
    assert summary["spent"]["cost_usd"] == pytest.approx(float(theirs.total_price))
    source = f"genai-prices {genai_prices.__version__} of 20"
    assert source in coppice("status", "--db", "out").stdout
    assert source in coppice("doctor", "p", "--model", name, "--offline", "--runs", 1).stdout


@pytest.mark.parametrize(("name", "price"), [("m", 1000), ("other", 1000), ("gpt-6-sol", 2)])
def test_another_model_is_never_counted_as_free(coppice, model, name, price):
    coppice.problem(generators=[{"model": PRICED}])
    summary = coppice.run("--model", name, "--candidates", 1)
    assert summary["prices"][0]["input"] == price and summary["spent"]["cost_usd"] > 0


def test_a_cost_budget_needs_a_price(coppice, model):
    coppice.problem()
    assert "price" in coppice("run", "p", "--model", "m", "--max-cost", 1, status=2).stderr
    assert "codex:" in coppice("run", "p", "--recipe", "codex", "--max-cost", 1, status=2).stderr
    assert "amount" in coppice("run", "p", "--max-cost", "1,50", status=2).stderr
    assert model.requests == []


@pytest.mark.parametrize("command", ["run", "submit", "try", "openevolve", "shinka"])
def test_each_command_that_starts_a_search_takes_a_cap(coppice, command):
    assert "--max-cost USD" in coppice(command, "--help").stdout


def test_a_larger_cap_reopens_the_search(coppice, model):
    coppice.problem(generators=[{"model": PRICED}])
    assert coppice.run("--max-cost", 1.1, "--workers", 8)["spent"]["cost_usd"] == pytest.approx(1)
    assert coppice.run("--max-cost", "$1.50")["spent"]["cost_usd"] == pytest.approx(1.4)
    assert len(model.requests) == 7


def test_calls_of_a_listed_model_overlap_and_cannot_pass_the_budget(coppice, model):
    coppice.problem(generators=[{"model": at_ten("gpt-6-sol")}])
    greedy = Greedy(model)
    spent = coppice.run("--max-cost", 2, "--workers", 32)["spent"]["cost_usd"]
    assert 1.6 < spent == pytest.approx(greedy.billed) and spent <= 2 and greedy.most_at_once > 1


def test_calls_with_no_known_limit_go_one_at_a_time_and_say_so(coppice, model):
    coppice.problem(generators=[{"model": at_ten("m")}])
    greedy = Greedy(model)
    summary = coppice.run("--max-cost", 1, "--workers", 32)
    assert greedy.billed <= 1 and greedy.most_at_once == 1
    assert "`max_tokens`" in summary["warnings"][0]["message"]


def test_agents_side_by_side_keep_within_the_budget(coppice, model):
    generator = {"model": at_ten("gpt-6-sol"), "agent": True}
    stage = {"command": ["python3", "verify.py", "seed.py"]}
    coppice.problem(generators=[generator], candidate={"kind": "patch"}, stages=[stage])
    greedy = Greedy(model, lambda _: tool("read", path="seed.py"))
    spent = coppice.run("--max-cost", 3, "--candidates", 4, "--workers", 4)["spent"]["cost_usd"]
    assert 1 < spent == pytest.approx(greedy.billed) and spent <= 3 and greedy.most_at_once > 1


@pytest.mark.parametrize("limit", [{"max_tokens": 10}, {}])
def test_a_call_that_timed_out_keeps_its_reserve(coppice, model, limit):
    priced = PRICED | {"input_price": 0} | limit
    coppice.problem(generators=[{"model": priced, "timeout": "2s"}])
    model.script = lambda n: model.improve(n) if n == 1 else model.hang(n)
    spent = coppice.run("--max-cost", 0.35, "--workers", 1)["spent"]
    assert len(model.requests) == 3 and spent["estimated"]
    assert spent["cost_usd"] == pytest.approx(0.3)


def test_an_agent_that_times_out_before_any_answer_is_not_free(coppice):
    coppice.problem(generators=[{"command": "sleep 60", "timeout": "100ms"}], stop={"faults": 1})
    spent = coppice.run("--max-cost", 1, status=3)["spent"]
    assert spent["estimated"] and spent["cost_usd"] == pytest.approx(0.1)


def test_an_agent_that_first_fails_for_nothing_is_not_taken_for_free(coppice):
    first, cost = coppice.folder / "first", "echo '{\"cost_usd\": 0.9}' >$COPPICE_USAGE"
    command = f"mkdir {first} && exit 1; sleep 0.5; echo x = $$ >seed.py; {cost}"
    stage = {"command": ["python3", "verify.py", "seed.py"]}
    coppice.problem(generators=[{"command": command}], candidate={"kind": "patch"}, stages=[stage])
    assert coppice.run("--max-cost", 1, "--workers", 8)["spent"]["cost_usd"] == 0.9


def test_a_bound_that_no_limit_can_keep_is_refused(coppice):
    coppice.problem(generators=[{"model": PRICED, "per_call": {"cost_usd": 0.05}}])
    assert "`max_tokens`" in coppice("run", "p", "--max-cost", 1, status=2).stderr


@pytest.mark.parametrize(("cap", "cut"), [(100, range(1)), (5, range(1, 9))])
def test_a_budget_leaves_a_model_room_to_think(coppice, model, cap, cut):
    def think(number):
        limit = model.requests[number - 1]["max_completion_tokens"]
        status, headers, body = completion(model.improve(number), "length" * (limit < 40_000))
        return status, headers, body | {"usage": {"completion_tokens": min(limit, 40_000)}}

    coppice.problem(generators=[{"model": at_ten("gpt-6-sol")}])
    model.script = think
    counts = coppice.run("--max-cost", cap, "--candidates", 12, "--workers", 8)["counts"]
    assert counts["failed"] in cut and counts["passed"] > 0


def test_a_small_budget_is_mostly_used(coppice, model):
    coppice.problem(budget={"tokens": 20_000})
    spent = coppice.run("--model", "gpt-6-luna")["spent"]
    assert 12_000 < spent["input_tokens"] + spent["output_tokens"] <= 20_000


def test_a_gateway_that_is_down_spends_nothing(coppice, model):
    coppice.problem(stop={"faults": 2})
    model.script = lambda _: refusal(504, message="Gateway Timeout")
    assert coppice.run("--model", "gpt-6-sol", "--max-cost", 1, status=3)["spent"]["cost_usd"] == 0


def test_a_pause_waits_for_the_answers_that_are_being_paid_for(coppice, model):
    def script(number):
        if model.requests[number - 1]["model"] == "broken":
            until(lambda: len(model.requests) == 2)
            return refusal(401, message="Bad key.")
        time.sleep(7)
        return fenced(program(5))

    coppice.problem(generators=[{"model": "slow"}, {"model": "broken"}])
    model.script = script
    assert coppice.run("--workers", 2, status=3)["counts"]["generated"] == 1


def test_a_call_that_never_reached_its_server_costs_nothing(coppice):
    coppice.problem(stop={"faults": 2})
    summary = coppice.run("--model", "gpt-6-sol", "--max-cost", 1, status=3)
    assert summary["spent"]["cost_usd"] == 0


def test_a_call_that_died_with_its_worker_keeps_its_reserve(coppice, model):
    coppice.problem(generators=[{"model": PRICED | {"input_price": 0, "max_tokens": 10}}])
    model.script = lambda n: model.hang(n) if n == 1 else model.improve(n)
    words = ("--max-cost", 0.35, "--workers", 1)
    killed = coppice.start("run", "p", "--out", "out", *words)
    until(lambda: model.requests)
    killed.kill()
    killed.wait()
    spent = coppice.run(*words)["spent"]
    assert len(model.requests) == 3 and spent["estimated"]
    assert spent["cost_usd"] == pytest.approx(0.3)


def test_no_page_and_no_source_names_a_retired_model():
    rows = (ROOT / "build-models/table.inc").read_text()
    retired = set(re.findall(r'^{"([^"]+-[^"]+)", {.*shutdown_date = "\d', rows, re.M))
    assert "gpt-5-mini" in retired
    paths = [ROOT / "README.md"]
    for place in ("docs", "examples", "base", "client", "server", "proto", "deploy"):
        for folder, inner, names in os.walk(ROOT / place):
            inner[:] = [name for name in inner if name != "node_modules" and name[0] != "."]
            paths += [Path(folder, name) for name in names]
    for path in paths:
        words = re.findall(r"\w[\w.-]*\w", path.read_text(errors="ignore"))
        assert not retired.intersection(words), path

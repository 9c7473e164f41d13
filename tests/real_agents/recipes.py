"""The recipes, with the agents' real command lines. `run` sets these up and starts them."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest
from harness import Workplace, program
from provider_answers import messages, responses, streamed
from scripted_model import ScriptedModel, fenced, refusal

RECIPES = {
    "claude": "claude:claude-sonnet-5-5",
    "codex": "codex:gpt-6-sol",
    "gemini": "gemini:gemini-3.1-pro-preview",
}
AGENTS = pytest.mark.parametrize("agent", RECIPES)
# Of one scripted answer, at the prices of those models.
COSTS = {"claude": 0.00141, "codex": 0.00147, "gemini": 0.00152}


def answer_for(agent, text):
    if agent != "gemini":
        return streamed(messages(text) if agent == "claude" else responses(text))
    choice = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 1000, "cachedContentTokenCount": 600, "totalTokenCount": 1050}
    usage |= {"candidatesTokenCount": 20, "thoughtsTokenCount": 30}
    return 200, {}, iter([{"candidates": [choice], "usageMetadata": usage}])


def limit_for(agent):
    reset = int(time.time()) + 7200
    if agent == "codex":
        return refusal(429, type="usage_limit_reached", plan_type="plus", resets_at=reset)
    if agent == "claude":
        told = {"status": "rejected", "reset": reset, "representative-claim": "five_hour"}
        headers = {f"anthropic-ratelimit-unified-{key}": value for key, value in told.items()}
        return refusal(429, headers, type="rate_limit_error", message="Limit.")
    quota = {"@type": "type.googleapis.com/google.rpc.QuotaFailure"}
    quota["violations"] = [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]
    error = {"code": 429, "status": "RESOURCE_EXHAUSTED", "message": "Quota.", "details": [quota]}
    return 429, {}, {"error": error}


@pytest.fixture
def model():
    server = ScriptedModel()
    yield server
    server.close()


@pytest.fixture
def coppice(tmp_path, model):
    """Its home folder points each agent at the scripted server."""
    workplace = Workplace(tmp_path)
    host = model.url.removesuffix("/v1")
    workplace.env |= {
        "PATH": f"{os.environ['AGENTS_BIN']}:/usr/bin:/bin:{Path(shutil.which('node')).parent}",
        "ANTHROPIC_BASE_URL": host,
        "CLAUDE_CODE_OAUTH_TOKEN": "sk-ant-oat01-scripted",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "GOOGLE_GEMINI_BASE_URL": host,
        "GEMINI_API_KEY": "scripted",
    }
    provider = f'[model_providers.s]\nname = "s"\nbase_url = "{model.url}"\n'
    workplace.write("home/.codex/config.toml", 'model_provider = "s"\n' + provider)
    settings = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
    workplace.write("home/.gemini/settings.json", json.dumps(settings))
    yield workplace
    workplace.close()


@AGENTS
def test_an_answer_is_read_with_its_tokens_and_cost(coppice, model, agent):
    coppice.problem()
    model.script = lambda _: answer_for(agent, fenced(program(5)))
    summary = coppice.run("--recipe", RECIPES[agent], "--candidates", 1, "--max-cost", 1)
    spent = summary["spent"]
    assert (spent["input_tokens"], spent["cached_tokens"], spent["output_tokens"]) == (
        1000,
        600,
        50,
    )
    assert (summary["best"]["score"], spent["cost_usd"]) == (5, pytest.approx(COSTS[agent]))


@AGENTS
@pytest.mark.parametrize("kind", ["text", "patch"])
def test_a_limit_pauses_the_search_and_is_no_candidate(coppice, model, agent, kind):
    seeds = ["seed.py"] if kind == "text" else []
    stage = {"command": ["python3", "verify.py", "seed.py"]}
    coppice.problem(candidate={"kind": kind, "seeds": seeds}, stages=[stage])
    model.script = lambda _: limit_for(agent)
    words = ("--out", "out", "--recipe", RECIPES[agent], "--workers", 1)
    assert "is at a limit" in coppice("run", "p", *words, status=3).stderr
    assert len(coppice.export()) == 1


def test_an_answer_that_takes_claude_past_its_budget_is_kept(coppice, model):
    coppice.problem()
    model.script = lambda _: answer_for("claude", fenced(program(5)))
    summary = coppice.run("--recipe", RECIPES["claude"], "--max-cost", 0.001)
    assert (summary["best"]["score"], len(model.requests)) == (5, 1)


def test_claude_edits_a_repository_until_its_budget_is_used(coppice, model):
    def script(number):
        command = {"command": f"sed -i s/1.0/{number + 4}/ seed.py"}
        return streamed(messages("I edit.", [("Bash", command)]))

    stage = {"command": ["python3", "verify.py", "seed.py"]}
    coppice.problem(candidate={"kind": "patch"}, stages=[stage])
    model.script = script
    summary = coppice.run("--recipe", RECIPES["claude"], "--max-cost", 0.004)
    assert (summary["best"]["score"], len(model.requests)) == (5, 3)

"""Agents' command lines, played by scripts. tests/real_agents runs the real ones."""

import json

import pytest
from harness import program
from scripted_model import fenced

REPLY = fenced(program(5))
TOKENS = {"inputTokens": 400, "cacheReadInputTokens": 600, "outputTokens": 50}
CLAUDE = {"type": "result", "total_cost_usd": 0.25, "modelUsage": {"m": TOKENS}}
CODEX = [
    {"type": "item.completed", "item": {"type": "agent_message", "text": REPLY}},
    {
        "type": "turn.completed",
        "usage": {"input_tokens": 1000, "cached_input_tokens": 600, "output_tokens": 50},
    },
]
STATS = {"tokens": {"prompt": 1000, "cached": 600, "candidates": 20, "thoughts": 30}}
GEMINI = {"response": REPLY, "stats": {"models": {"gemini-3.1-pro-preview": STATS}}}


def install(coppice, name, printed, status=0, first=""):
    coppice.write("printed", printed)
    log = f'cd {coppice.folder}\necho "$@" >> words\ncat > prompt\ncat printed'
    coppice.write(f"bin/{name}", f"#!/bin/sh\n{first}\n{log}\nexit {status}\n").chmod(0o755)
    coppice.env["PATH"] = f"{coppice.folder}/bin:{coppice.env['PATH']}"


def problem_of(coppice, kind, **settings):
    if kind == "patch":
        stage = {"command": ["python3", "verify.py", "seed.py"]}
        coppice.problem(candidate={"kind": kind}, stages=[stage], **settings)
    else:
        coppice.problem(candidate={"kind": kind, "seeds": ["seed.py"]}, seed="x = 1\n", **settings)


@pytest.mark.parametrize(
    ("recipe", "printed", "cost"),
    [
        ("claude:opus", json.dumps(CLAUDE | {"result": REPLY}), 0.25),
        ("codex:gpt-6-sol", "\n".join(map(json.dumps, CODEX)), (400 * 2 + 120 + 500) / 1e6),
        ("gemini:pro", "Loaded.\n" + json.dumps(GEMINI, indent=2), (400 * 2 + 120 + 600) / 1e6),
    ],
)
def test_a_recipe_tells_its_answer_its_tokens_and_its_cost(coppice, recipe, printed, cost):
    name, model = recipe.split(":")
    install(coppice, name, printed)
    coppice.problem()
    summary = coppice.run("--recipe", recipe, "--candidates", 1, "--max-cost", 2)
    spent = summary["spent"]
    assert (spent["input_tokens"], spent["cached_tokens"], spent["output_tokens"]) == (
        1000,
        600,
        50,
    )
    assert (summary["best"]["score"], spent["cost_usd"]) == (5, pytest.approx(cost))
    assert f"--model {model}" in coppice.read("words") and "Raise x." in coppice.read("prompt")


def test_an_agents_model_of_unknown_price_is_not_free(coppice):
    install(coppice, "gemini", json.dumps(GEMINI | {"stats": {"models": {"next": STATS}}}))
    coppice.problem()
    spent = coppice.run("--recipe", "gemini", "--candidates", 1, "--max-cost", 2)["spent"]
    assert spent["estimated"] and spent["cost_usd"] == pytest.approx(0.2)


def test_an_unknown_recipe_is_refused(coppice):
    coppice.problem()
    assert "claude, codex or gemini" in coppice("run", "p", "--recipe", "eliza", status=2).stderr


def test_claude_is_told_what_is_left_and_the_user_which_key_pays(coppice):
    install(coppice, "claude", json.dumps(CLAUDE | {"result": REPLY}))
    coppice.env["ANTHROPIC_API_KEY"] = "k"
    coppice.problem()
    said = coppice("run", "p", "--recipe", "claude", "--max-cost", 0.6).stderr
    caps = [line.split("--max-budget-usd ")[1][:4] for line in coppice.read("words").splitlines()]
    assert caps == ["0.60", "0.35"] and said.count("$ANTHROPIC_API_KEY is set") == 1


@pytest.mark.parametrize("kind", ["text", "patch"])
@pytest.mark.parametrize(
    ("printed", "status"),
    [
        ("Claude AI usage limit reached|1767225600", 0),
        ("Opus limit reached ∙ resets 3pm\n/upgrade to increase your usage limit.", 0),
        ("Working.\nYou've hit your 5-hour limit", 1),
        (json.dumps(CLAUDE | {"is_error": True, "result": "You've hit your weekly limit"}), 1),
    ],
)
def test_an_agent_at_its_limit_has_made_a_fault(coppice, kind, printed, status):
    install(coppice, "claude", printed, status)
    problem_of(coppice, kind)
    said = coppice("run", "p", "--out", "out", "--recipe", "claude", status=3).stderr
    assert "is at a limit" in said and len(coppice.export()) == 1


def test_the_complaint_of_a_command_that_failed_is_no_text(coppice):
    problem_of(coppice, "text", generators=[{"command": "echo x = 7; exit 1"}], stop={"faults": 1})
    assert coppice.run(status=3)["counts"]["generated"] == 0


def test_an_answer_may_speak_of_limits(coppice):
    install(coppice, "claude", json.dumps(CLAUDE | {"result": "x = 7  # usage limit reached"}))
    problem_of(coppice, "text")
    assert coppice.run("--recipe", "claude", "--candidates", 1)["best"]["score"] == 7


def test_what_an_agent_changed_before_its_limit_is_kept(coppice):
    install(coppice, "claude", "You've hit your 5-hour limit", 1, "sed -i s/1.0/4/ seed.py")
    problem_of(coppice, "patch")
    assert coppice.run("--recipe", "claude", "--candidates", 1)["best"]["score"] == 4

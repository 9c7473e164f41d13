"""What a model is shown and asked, and what is kept of it."""

import pytest
from harness import program
from scripted_model import fenced

ONE = ("--model", "m", "--workers", 1)


def test_a_problem_replaces_wording_and_gives_rules(coppice, model):
    wording = {"system": "", "edit": "Nudge the {noun}.", "goal": "Ziel: {value}", "labels": ""}
    coppice.problem(prompt={"rules": ["No loops."], "wording": wording})
    coppice.run(*ONE, "--candidates", 1)
    assert [message["role"] for message in model.requests[0]["messages"]] == ["user"]
    for part in ("- No loops.", "Nudge the program.", "Ziel: maximize `score`"):
        assert part in model.prompt(0)
    assert "Approach:" not in model.prompt(0)


def test_an_unknown_part_of_the_wording_is_refused_with_the_nearest(coppice):
    coppice.problem(prompt={"wording": {"sytem": "x"}})
    assert "`system`" in coppice("run", "p", status=2).stderr


def test_the_history_shown_is_the_problems_choice(coppice, model):
    model.script = lambda n: f"Approach: counting\nIdea: step {n}\n" + model.improve(n)
    coppice.problem(
        prompt={"ancestors": 2, "inspirations": 0},
        search={"policy": "refine", "operators": {"edit": 1}},
    )
    coppice.run(*ONE, "--candidates", 5)
    last = model.prompt(4)
    assert [n for n in range(1, 5) if f"step {n} (" in last] == [2, 3]
    assert last.count("```python") == 1
    shown = coppice("show", "--db", "out").stdout
    for part in ("refine asked to edit: the best so far", "step 5", "counting"):
        assert part in shown


@pytest.mark.parametrize(
    ("operator", "asked"),
    [("rewrite", "Write it anew"), ("simplify", "shorter and plainer"), ("cross", "borrow from")],
)
def test_each_operator_has_its_own_request(coppice, model, operator, asked):
    other = "# EVOLVE-BLOCK-START\nx = min(len('a b'), -7)\n# EVOLVE-BLOCK-END\n"
    coppice.problem(
        files={"other.py": other},
        candidate={"seeds": ["seed.py", "other.py"]},
        search={"policy": "flat_ucb", "operators": {operator: 1}},
    )
    coppice.run(*ONE, "--candidates", 1)
    child = coppice.export()[2]
    assert asked in model.prompt(0) and child["expansion"]["operator"] == operator
    assert len(child["parent_ids"]) == (2 if operator == "cross" else 1)


def test_a_problem_with_no_seed_is_drafted_and_its_failure_repaired(coppice, model):
    coppice.problem(candidate={"suffix": ".py"})
    model.play(fenced("x = 1 / 0\n"), fenced("x = 2\n"))
    coppice.run(*ONE, "--candidates", 2, "--policy", "refine")
    assert [c["expansion"]["operator"] for c in coppice.export()] == ["draft", "repair"]
    assert "ZeroDivisionError" in model.prompt(1)


@pytest.mark.parametrize("policy", ["auto", "refine", "puct"])
def test_a_partial_candidate_is_extended_step_by_step(coppice, model, policy):
    def steps(count):
        return f"steps = {count}\nresult = {{'score': steps, 'partial': steps < 4}}\n"

    def extend(number):
        parent = model.prompt(number - 1).rsplit("steps = ", 1)[1]
        return fenced(steps(int(parent[0]) + 1))

    coppice.problem(steps(1), objective={"target": 2})
    model.script = extend
    summary = coppice.run(*ONE, "--policy", policy, "--seed", 1)
    assert (summary["best"]["score"], summary["counts"]["partial"]) == (4, 2)
    assert "add the next step" in model.prompt(0)


def test_prompts_replies_and_scores_are_exported_together(coppice, model):
    coppice.problem()
    coppice.run(*ONE, "--candidates", 2)
    seed, *children = coppice.export("--prompts", "--db", "out")
    assert (seed["prompt"], seed["content"]) == ([], program(1.0))
    assert [c["prompt"] for c in children] == [r["messages"] for r in model.requests]
    assert [(c["reply"], c["score"]) for c in children] == [
        (model.improve(n), n + 1) for n in (1, 2)
    ]

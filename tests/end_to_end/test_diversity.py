"""Populations, approaches, mixtures of generators, and likeness."""

import json
import re
import subprocess
from collections import Counter

import pytest
from harness import BINARY, program
from scripted_model import fenced, refusal

ONE = ("--model", "m", "--workers", 1)
HELP = subprocess.check_output([BINARY, "run", "--help"], text=True)
POLICIES = re.search(r"How parents are chosen: ([^.]+)", HELP)[1].split(", ")


def listed(coppice, *words):
    lines = coppice(*words, "--json", "--db", "out").stdout.splitlines()
    return [json.loads(line) for line in lines]


def results(*each):
    return [fenced(f"result = {result}\n") for result in each]


@pytest.mark.parametrize("policy", POLICIES)
def test_each_policy_resumes_and_lists_the_best_in_a_population(coppice, policy):
    coppice.problem()
    coppice.run("--policy", policy, "--candidates", 6)
    best = coppice.run("--policy", policy, "--candidates", 12)["best"]
    assert best["score"] in [
        p["best"]["score"] for p in listed(coppice, "populations") if "best" in p
    ]
    assert all(c["expansion"]["reason"] for c in coppice.export()[1:])


def test_the_pareto_front_is_listed(coppice, model):
    coppice.problem(
        "result = {'score': 1, 'cost': 5}\n",
        objective={"others": [{"metric": "cost", "goal": "minimize"}]},
    )
    model.play(*results({"score": 3, "cost": 9}, {"score": 2, "cost": 1}, {"score": 2, "cost": 2}))
    assert coppice.run(*ONE, "--candidates", 3)["policy"] == "pareto"
    front = listed(coppice, "populations", "--members", "front")
    assert [member["candidate_id"] for member in front] == [2, 3]
    assert "cost 9" in coppice("populations", "--db", "out").stdout
    assert "front" in coppice("populations", "--members", "fron", "--db", "out", status=2).stderr


def test_cells_stay_put_on_resume(coppice, model):
    def cells():
        members = listed(coppice, "populations", "--members", "island 1")
        return {member["candidate_id"]: member["cell"] for member in members}

    feature = {"metric": "width", "bins": 4, "min": 0, "max": 8}
    coppice.problem(
        "result = {'score': 1, 'width': 1}\n", search={"features": feature, "islands": 1}
    )
    model.play(*results(*({"score": s, "width": w} for s, w in [(2, 7), (3, 6.5), (0, 3)])))
    coppice.run(*ONE, "--candidates", 2)
    assert cells() == {1: [0], 3: [3]}
    coppice.run(*ONE, "--candidates", 3)
    assert cells() == {1: [0], 3: [3], 4: [1]}


def test_distinct_approaches_are_a_goal_and_each_gets_its_best(coppice, model):
    coppice.problem(objective={"target": 5}, approaches={"distinct": 2, "banned": "Guessing"})
    script = [("Beam search", 6), ("beam-search", 7), ("guessing", 99), ("Annealing", 2)]
    script.append(("annealing", 5))
    model.play(*(f"Approach: {name}\n{fenced(program(x))}" for name, x in script))
    summary = coppice.run(*ONE)
    assert (summary["stop_reason"], summary["counts"]["generated"]) == ("target", 5)
    assert "Beam search" not in model.prompt(0)
    assert "- Beam search" in model.prompt(1).split("must not use")[1].split("\n#")[0]
    repeat, banned = coppice.export()[2:4]
    assert repeat["repeats_approach"] and banned["failure"]["kind"] == "banned_approach"
    states = {each["name"]: each["state"] for each in listed(coppice, "approaches")}
    assert states == {"Beam search": "succeeded", "Annealing": "succeeded", "guessing": "banned"}
    assert coppice.read("out/best-beam-search.py") == program(7)
    assert coppice.read("out/best-annealing.py") == program(5)


def test_a_verifier_can_call_two_texts_the_same(coppice, model):
    coppice.problem("result = {'score': 1, 'equivalence_key': 'CCO'}\n")
    model.play(*results({"score": 9, "equivalence_key": "CCO"}, {"score": 2, "equivalence_key": 7}))
    assert coppice.run(*ONE, "--candidates", 2)["best"]["score"] == 2
    assert coppice.export()[1]["duplicate_of"] == 1


def test_temperatures_and_weights_share_the_calls(coppice, model):
    coppice.problem(
        generators=[{"model": "a", "temperatures": [0.2, 1]}, {"model": "b", "weight": 3}]
    )
    coppice.run("--candidates", 8)
    asked = Counter((request["model"], request.get("temperature")) for request in model.requests)
    assert asked == {("a", 0.2): 1, ("a", 1): 1, ("b", None): 6}


def test_the_bandit_turns_to_the_model_that_gains(coppice, model):
    coppice.problem(
        generators=[{"model": "good"}, {"model": "bad"}], search={"mixture": "bandit", "seed": 1}
    )
    model.script = lambda n: model.improve(n) if model.requests[-1]["model"] == "good" else "No."
    coppice.run("--candidates", 15, "--workers", 1)
    coppice.run("--candidates", 25, "--workers", 1)
    assert sum(request["model"] == "good" for request in model.requests[15:]) >= 9


def test_a_collapse_is_warned_of(coppice, model):
    coppice.problem()
    model.script = lambda _: fenced(program(0.5))
    summary = coppice.run(*ONE, "--candidates", 40)
    assert "diversity_collapsed" in [warning["kind"] for warning in summary["warnings"]]
    assert summary["diversity"][-1]["repeats"] == 1


def texts_by_meaning(coppice, model):
    coppice.problem(
        candidate={"kind": "text"},
        stages=[{"command": "test -s {candidate}", "result": "exit_code"}],
        search={"proximity": {"embeddings": "e"}},
    )
    model.play("Cats purr.", "Felines hum.", "Taxes rise.")


def test_embeddings_find_texts_that_say_the_same(coppice, model):
    texts_by_meaning(coppice, model)
    model.embed = lambda text: [0, 1, 0] if "Taxes" in text else [1, 0.01 * len(text), 0]
    coppice.run(*ONE, "--candidates", 3)
    assert [c["neighbourhood"]["region_id"] for c in coppice.export()] == [1, 1, 3]


def test_a_broken_embeddings_endpoint_loses_no_answer(coppice, model):
    texts_by_meaning(coppice, model)
    model.embed = lambda _: refusal(404, message="no such embedder")
    summary = coppice.run(*ONE, "--candidates", 3)
    assert summary["counts"]["passed"] == 3
    assert "no such embedder" in summary["warnings"][0]["message"]

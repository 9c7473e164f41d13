"""Rubrics and holdouts, with real workers."""

import json
import re

from harness import STAGE, program
from scripted_model import fenced

RUN = ("--model", "m", "--workers", 1, "--candidates")
FIELD = {"name": "size", "levels": ["tiny", "small", "fair", "large", "huge"]}
UNSEEN = """\
import json, os, runpy, sys
x = runpy.run_path(sys.argv[1])["x"]
result = {"score": x - 0.5, "valid": x < 4, "feedback": "the hidden answer", "ruled_out": "hidden"}
json.dump(result, open(os.environ["COPPICE_RESULT"], "w"))
"""


def review(**settings):
    dimensions = [{"name": "aim", "floor": 0.25, "fields": [FIELD]}]
    return {"name": "review", "rubric": {"dimensions": dimensions} | settings}


def judge_by_x(model, unreadable=()):
    """As a generator it adds 1 to x; as a judge it takes x for the level."""

    def script(number):
        prompt = model.prompt(number - 1)
        x = int(float(re.findall(r"^x = ([\d.]+)", prompt, re.M)[-1]))
        if "# Rubric" not in prompt:
            return f"Idea: my idea {number}\n" + fenced(program(x + 1))
        rating = {"size": {"comment": f"{x} could grow", "level": min(x, 5)}}
        return "Splendid, 10/10" if number in unreadable else json.dumps(rating)

    model.script = script


def test_a_judge_sees_no_history_and_its_comments_are_feedback(coppice, model):
    coppice.problem(stages=[review(reviews=2)], stop={"threshold": 0.75})
    judge_by_x(model)
    summary = coppice.run(*RUN, 9, "--policy", "refine")
    assert (summary["stop_rule"], summary["counts"]["generated"]) == ("stop.threshold", 3)
    assert summary["spent"]["input_tokens"] == 100 * (3 + 4 * 2)
    assert [each.get("score") for each in coppice.export()] == [None, 0.25, 0.5, 0.75]
    assert "size, 1 of 5: 1 could grow" in model.prompt(2)
    last = model.prompt(-1)
    assert "Raise x." in last and not re.search("my idea|could grow|x = 3", last)


def test_an_unreadable_review_is_asked_for_again_and_never_scored(coppice, model):
    coppice.problem(program(3), stages=[review()])
    judge_by_x(model, unreadable={1})
    assert coppice.run(*RUN, 0)["best"]["score"] == 0.5
    model.script = lambda _: "Splendid, 10/10"
    coppice.problem(program(3), name="again", stages=[review()], stop={"faults": 2})
    assert "cannot be read" in coppice("run", "p", *RUN, 0, status=3).stderr


def test_reviews_stay_inside_a_token_budget(coppice, model):
    coppice.problem(program(2), stages=[review(reviews=2)], budget={"tokens": 1000})
    judge_by_x(model)
    summary = coppice.run("--model", "m", "--workers", 4)
    assert summary["stop_reason"] == "budget" and 5 <= len(model.requests) <= 9
    assert all(each["status"] != "pending" for each in coppice.export())


def test_a_best_whose_audit_cannot_be_paid_for_is_no_winner(coppice, model):
    coppice.problem(stages=[STAGE, review() | {"holdout": True}], budget={"tokens": 900})
    model.script = lambda n: (
        '{"size": 1}' if "# Rubric" in model.prompt(n - 1) else model.improve(n)
    )
    summary = coppice.run("--model", "m", "--workers", 1, status=1)
    assert summary["best"]["unaudited"] and summary["audits"]["vetoed"] > 0


def test_an_artifact_that_no_stage_made_is_warned_of(coppice, model):
    coppice.problem(program(3), stages=[STAGE, review(artifacts=["plot.txt"])])
    judge_by_x(model)
    assert "`plot.txt`" in coppice.run(*RUN, 0)["warnings"][0]["message"]
    assert "`plot.txt` was expected, but not made" in model.prompt(0)


def test_a_judge_worker_joins_a_daemon(coppice, model):
    coppice.problem(program(5), stages=[review(model={"name": "j"})], generators=[])
    judge_by_x(model)
    coppice.serve()
    coppice("submit", "p")
    assert "judge" in coppice("status").stdout
    coppice.start("worker", "--role", "judge").said("judge")
    coppice.start("watch").said("passed")
    assert coppice.json("status")["best"]["score"] == 1


def test_a_holdout_vetoes_reports_its_gap_and_reaches_no_prompt(coppice, model):
    unseen = {"command": "python3 unseen.py {candidate}", "holdout": True, "private": "unseen.py"}
    coppice.problem(files={"unseen.py": UNSEEN}, stages=[STAGE, unseen])
    best = coppice.run(*RUN, 4)["best"]
    assert (best["score"], best["holdout_score"], best["holdout_gap"]) == (3, 2.5, 0.5)
    assert coppice.read("out/best.py") == program(3)
    assert [each["status"] for each in coppice.export()][2:] == ["passed", "vetoed", "vetoed"]
    coppice.run(*RUN, 5, "--policy", "refine")
    assert "x = 5" in model.prompt(4) and not re.search("hidden|veto", model.prompt(4))
    assert "hidden" not in coppice("memory", "--all", "--db", "out").stdout


def test_doctor_holds_a_rubric_against_labels(coppice, model):
    coppice.problem(program(3), stages=[STAGE, review()])
    judge_by_x(model)
    judging = model.script
    model.script = lambda n: judging(n) if "# Rubric" in model.prompt(n - 1) else "ready"
    for x in (1, 3, 5):
        coppice.write(f"labels/{x}.py", program(x))
    labels = [{"file": f"{x}.py", "score": score} for x, score in [(1, 0), (3, 9), (5, 4)]]
    file = coppice.write("labels/all.yaml", json.dumps({"examples": labels}))
    found = coppice.json("doctor", "p", "--model", "m", "--examples", file)["checks"][-1]
    assert (found["result"], found["figures"]) == ("warning", {"orders": 2 / 3})
    assert "3.py got 0.5, and the worse 5.py 1" in found["message"]

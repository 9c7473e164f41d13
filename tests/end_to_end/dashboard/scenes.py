"""Searches for the dashboard to show."""

import re

from harness import program
from scripted_model import fenced, prefer, shown

ME = {"Your name": "owner"}


def add(api, x, parent=None, content=None, problem="p", **metrics):
    return api.SubmitCandidate(
        problem=problem,
        content=content or f"x = {x}\n",
        parent_ids=[parent] if parent else [],
        imported={"metrics": {"score": x} | metrics},
    ).candidate.id


def summary(api):
    return api.GetSummary(problem="p").summary


def view(coppice, tab, *words):
    tab.url = coppice.start("view", "out", *words).said(r"dashboard +(http\S+)\n")[1]


def run_with_model(coppice, model, status=0, **settings):
    """#1 scores 1, #2 scores 2, #3 crashes, #4 is no answer, and #5 scores 5."""
    answers = [
        "Approach: doubling\nIdea: Double it\n" + fenced(program(2)),
        fenced(program("1 / 0")),
        "I cannot.",
        "Approach: leaping\nIdea: Leap ahead\n" + fenced(program(5)),
    ]

    def script(number):
        if shown(prompt := model.prompt(number - 1)):
            return prefer(prompt, lambda text: float(re.search(r"x = (\S+)", text)[1]))
        return answers[number - 1] if number <= len(answers) else "It is larger."

    model.script = script
    priced = {"model": {"name": "m", "input_price": 1000, "output_price": 1000}}
    coppice.problem(name="p", generators=[priced], search={"policy": "best_of_n"}, **settings)
    coppice.run("--candidates", 4, "--workers", 1, status=status)

"""`coppice openevolve`, on tasks in OpenEvolve's format."""

import json

from harness import SEED, program

EVALUATOR = """\
import runpy
from openevolve.evaluation_result import EvaluationResult

def evaluate(path):
    x = runpy.run_path(path)["x"]
    return EvaluationResult({"combined_score": x, "twice": 2 * x}, {"hint": f"x was {x}"})
"""
TASK = ("openevolve", "t/initial.py", "t/evaluator.py", "--config", "t/config.yaml")


def task(coppice, model, config="", evaluator=EVALUATOR, llm=""):
    coppice.write("t/initial.py", SEED)
    coppice.write("t/evaluator.py", evaluator)
    coppice.write(
        "t/config.yaml", f"llm:\n  api_base: {model.url}\n  primary_model: m\n{llm}{config}"
    )


def test_a_task_runs_resumes_and_leaves_its_best(coppice, model):
    task(
        coppice,
        model,
        "max_iterations: 2\nprompt: {system_message: Make x large.}\ndatabase: {num_islands: 3}\n",
        llm="  temperature: 0.3\n  api_key: sk-0123456789abcdef\n",
    )
    assert "database" in coppice(*TASK).stderr
    assert model.requests[0]["temperature"] == 0.3
    assert model.keys[0] == "Bearer sk-0123456789abcdef"
    assert "Make x large." in model.prompt(0) and "hint: x was 1.0" in model.prompt(0)

    coppice(*TASK, "--iterations", 3)
    assert len(model.requests) == 3
    assert coppice.read("t/openevolve_output/best/best_program.py") == program(4)
    info = json.loads(coppice.read("t/openevolve_output/best/best_program_info.json"))
    assert info["metrics"] == {"combined_score": 4, "twice": 8}
    for file in (coppice.folder / "t/openevolve_output").glob("coppice.db*"):
        assert file.is_dir() or b"0123456789abcdef" not in file.read_bytes()


def test_an_earlier_winner_is_kept_and_a_log_voids_no_score(coppice, model):
    task(coppice, model, "early_stopping_patience: -1\n")
    coppice.write("t/openevolve_output/best/best_program.py", "earlier")
    coppice(*TASK, "-i", 1)
    assert coppice.read("t/openevolve_output/best/best_program.py~") == "earlier"
    coppice.write("t/run.log", "")
    assert "void" not in coppice(*TASK, "-i", 2).stderr


def test_a_cascade_stops_below_its_threshold(coppice, model):
    stages = (
        "evaluate_stage1 = evaluate\ndef evaluate_stage2(path):\n    return {'thorough': 1.0}\n"
    )
    task(coppice, model, "evaluator: {cascade_thresholds: [1.5]}\n", EVALUATOR + stages)
    coppice(*TASK, "-i", 1, "-o", "out")
    assert ["thorough" in c["metrics"] for c in coppice.export()] == [False, True]


def test_an_evaluator_that_cannot_be_loaded_costs_nothing(coppice, model):
    task(coppice, model, evaluator="import no_such_module\n")
    assert "no_such_module" in coppice(*TASK, status=2).stderr
    assert model.requests == []


def test_a_wrong_value_is_named_with_its_line(coppice, model):
    task(coppice, model, "max_iterations: many\n")
    assert "config.yaml:4: max_iterations" in coppice(*TASK, status=2).stderr

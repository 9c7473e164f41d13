"""`coppice shinka`, on tasks in ShinkaEvolve's format."""

import json

import pytest
from harness import SEED, program
from scripted_model import fenced

INITIAL = SEED + "def run(seed):\n    return x * seed\n"
EVALUATOR = """\
import argparse
from shinka.core import run_shinka_eval

def aggregate(results):
    print("printed SECRET")
    return {
        "combined_score": sum(results),
        "public": {"largest": max(results), "shape": "wide", "scale": flags.scale},
        "private": {"SECRET_number": 424242, "words": "SECRET"},
        "text_feedback": "go higher",
        "extra_data": {1, 2},
    }

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--program_path")
    parser.add_argument("--results_dir")
    parser.add_argument("--scale", type=float, default=1)
    flags = parser.parse_args()
    run_shinka_eval(
        flags.program_path, flags.results_dir, "run", 2, aggregate_metrics_fn=aggregate,
        validate_fn=lambda result: (result < 100, "too large"), run_workers=WORKERS,
    )
"""


@pytest.fixture
def shinka(coppice, model):
    coppice.write("t/initial.py", INITIAL)
    coppice.write("t/evaluate.py", EVALUATOR.replace("WORKERS", "1"))

    def run(generations, *words, status=0):
        task = ("--task-dir", "t", "--results_dir", "out", "--num_generations", generations)
        slots = ("--max-proposal-jobs", 1, "--max-evaluation-jobs", 1)
        models = f'evo.llm_models=["local/m@{model.url}"]'
        return coppice("shinka", *task, *slots, "--set", models, *words, status=status)

    return run


def test_a_task_runs_resumes_and_leaves_its_best(coppice, model, shinka):
    coppice.env["OPENAI_API_KEY"] = "not-for-a-local-server"
    config = "evo_config: {task_sys_msg: Make x large.}\ndb_config: {num_islands: 3}\n"
    coppice.write("t/small.yaml", config + "job_config: {extra_cmd_args: {scale: 2.5}}\n")
    assert "no effect here: db.num_islands" in shinka(3, "--config-fname", "small.yaml").stderr
    shinka(4, "--config-fname", "small.yaml")
    assert len(model.requests) == 3 and "Make x large." in model.prompt(0)
    assert "not-for" not in model.keys[0]
    assert coppice.read("out/best/main.py").startswith(program(4))
    metrics = json.loads(coppice.read("out/best/results/metrics.json"))
    assert (metrics["combined_score"], metrics["public"]["scale"]) == (12, 2.5)
    assert metrics["private"]["words"] == "SECRET" and metrics["num_valid_runs"] == 2
    assert json.loads(coppice.read("out/best/results/correct.json"))["correct"]
    assert "+x = 4" in coppice.read("out/best/edit.diff")
    assert "#4" in coppice.read("out/evolution_run.log")


def test_nothing_private_reaches_a_prompt(coppice, model, shinka):
    crash = "1.0\nimport atexit, os\natexit.register(os.abort)"
    model.play(*(fenced(program(x)) for x in (500, "1 / 0", crash, 3)))
    shinka(9, "--policy", "refine")
    prompts = "".join(map(model.prompt, range(8)))
    assert "too large" in prompts and "ZeroDivisionError" in prompts
    assert "shape: wide" in prompts and "largest = 2" in prompts
    assert not any(word in prompts for word in ("SECRET", "424242", "go higher"))
    kinds = [each["failure"]["kind"] for each in coppice.export()[1:4]]
    assert kinds == ["invalid", "invalid", "crash"]


def test_text_feedback_and_parallel_runs_on_request(coppice, model, shinka):
    coppice.write("t/evaluate.py", EVALUATOR.replace("WORKERS", "2"))
    shinka(2, "--set", "evo.use_text_feedback=true")
    assert "go higher" in model.prompt(0) and coppice.export()[0]["score"] == 3


def test_nested_blocks_and_a_missing_verdict(coppice, shinka):
    coppice.write("t/initial.py", f"# EVOLVE-BLOCK-START\n{SEED}# EVOLVE-BLOCK-END\n")
    coppice.write("t/evaluate.py", "")
    shinka(1, status=1)
    assert "no correct.json" in coppice.export()[0]["failure"]["message"]


def test_mistakes_cost_nothing(coppice, model, shinka):
    def complaint(*words):
        return shinka(2, *words, status=2).stderr

    assert "the nearest is `db.num_islands`" in complaint("--set", "db.num_island=2")
    assert "job.time must be" in complaint("--set", "job.time=soon")
    costly = ("--set", 'evo.llm_models=["m"]', "--set", "evo.max_api_costs=1")
    assert "--price" in complaint(*costly)
    coppice.write("t/evaluate.py", "import no_such_module\n")
    assert "no_such_module" in complaint(*costly, "--price", "m=1,2")
    assert model.requests == []


def test_init_makes_a_problem_of_it(coppice, model, shinka):
    coppice("init", "p", "--from", "t")
    assert coppice.verify(INITIAL)["score"] == 3
    assert "exists" in coppice("init", "p", "--from", "t", status=2).stderr


def test_an_evaluators_own_exception_stays_out_of_prompts(coppice, model, shinka):
    checks = "import runpy, sys\nx = runpy.run_path(sys.argv[2])['x']\nassert x < 2, 'SECRET'\n"
    coppice.write("t/evaluate.py", checks + EVALUATOR.replace("WORKERS", "1"))
    model.play(fenced(program("1 / 0")), fenced(program(7)))
    shinka(5, "--policy", "refine")
    prompts = "".join(map(model.prompt, range(4)))
    assert "AssertionError" in prompts and "division by zero" in prompts
    assert "SECRET" not in prompts and "run_path" not in prompts
    coppice("show", 3, "--artifacts", "kept", "--db", "out")
    assert "SECRET" in coppice.read("kept/job_log.err")


def test_an_evaluator_may_spawn_a_pool_and_leave_its_files_open(coppice, shinka):
    coppice.write(
        "t/evaluate.py",
        """\
import multiprocessing, sys
from shinka.core import run_shinka_eval

def double(x):
    return 2 * x

if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        score = pool.apply(double, [21])
    metrics, correct = (open(f"{sys.argv[4]}/{name}.json", "w") for name in ("metrics", "correct"))
    metrics.write('{"combined_score": %d}' % score)
    correct.write('{"correct": true}')
""",
    )
    shinka(1)
    assert coppice.export()[0]["score"] == 42


def test_a_flag_that_the_evaluator_lacks_costs_nothing(coppice, model, shinka):
    coppice.write("t/evaluate.py", EVALUATOR.replace("default=1", "required=True"))
    assert "--scale" in shinka(3, status=2).stderr and model.requests == []

"""`coppice openevolve`, on tasks in OpenEvolve's format."""

import json

import pytest
from harness import SEED, program
from scripted_model import fenced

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


@pytest.mark.parametrize("where", ["", "def evaluate(path):\n    "])
def test_an_evaluator_that_lacks_a_module_costs_nothing(coppice, model, where):
    task(coppice, model, evaluator=where + "import no_such_module\n")
    assert "no_such_module" in coppice(*TASK, status=2).stderr
    assert model.requests == []


def test_a_wrong_value_is_named_with_its_line(coppice, model):
    task(coppice, model, "max_iterations: many\n")
    assert "config.yaml:4: max_iterations" in coppice(*TASK, status=2).stderr


def test_each_key_is_honoured_or_named(coppice, model):
    task(coppice, model, "checkpoint_interval: 5\nmax_iteration: 1\ndatabase: {num_islands: 2}\n")
    said = coppice(*TASK, "-i", 1).stderr
    assert said.count("no effect here: checkpoint_interval, database.num_islands\n") == 1
    assert "`max_iteration` is an unknown key" in said
    assert "num_islands" not in coppice(*TASK, "-i", 1, "--policy", "map_elites").stderr


def test_features_are_no_part_of_the_mean_and_span_the_grid(coppice, model):
    evaluator = "def evaluate(path):\n    return {'a': 1, 'b': 3, 'width': 50, 'fine': True}\n"
    task(coppice, model, "database: {feature_dimensions: [width, complexity]}\n", evaluator)
    coppice(*TASK, "-i", 2, "-o", "out", "--policy", "map_elites")
    assert coppice.export()[0]["score"] == 2
    assert "width" in coppice("populations", "--db", "out", "--json").stdout


def test_markers_hold_unless_relaxed(coppice, model):
    task(coppice, model)
    model.script = lambda n: fenced(program(n + 1) + "y = 1\n")
    coppice(*TASK, "-i", 1, "-o", "out")
    coppice(*TASK, "-i", 2, "-o", "out", "--ignore-markers")
    assert [c["status"] for c in coppice.export()] == ["passed", "failed", "passed"]


def test_templates_shape_the_prompt(coppice, model):
    task(coppice, model, "prompt: {template_dir: words, system_message: mine}\n")
    coppice.write("t/words/mine.txt", "Be bold.")
    coppice.write("t/words/top_program.txt", "unused")
    user = "At {fitness_score} {{so far}}:{artifacts}\n```{language}\n{current_program}```\nGo."
    coppice.write("t/words/diff_user.txt", user)
    assert "the template top_program.txt" in coppice(*TASK, "-i", 1).stderr
    prompt = model.prompt(0)
    assert "Be bold." in prompt and "At 1 {so far}:" in prompt and "x was 1.0" in prompt
    assert prompt.endswith(f"```python\n{SEED}```\nGo.")


def test_a_models_feedback_is_three_tenths_of_the_score(coppice, model):
    task(coppice, model, "evaluator: {use_llm_feedback: true}\nprompt: {template_dir: words}\n")
    rate = 'Rate its wit: is it funny?\n{current_program}\n{{"wit": [score], "why": "words"}}'
    coppice.write("t/words/evaluation.txt", rate)
    model.play(json.dumps({"wit": {"comment": "dry", "level": 3}}))
    coppice(*TASK, "-i", 0, "-o", "out")
    assert "is it funny?" in model.prompt(0)
    metrics = json.loads(coppice.read("out/best/best_program_info.json"))["metrics"]
    assert (metrics["combined_score"], metrics["llm_wit"]) == pytest.approx((0.85, 0.05))


def foreign_checkpoint(coppice):
    """A line of three, whose last left the markers, and a migrated copy."""
    line = [("a", None, SEED, 1), ("b", "a", program(20), 20), ("c", "b", "x = 30\n", 30)]
    for age, (name, parent, code, score) in enumerate([*line, ("d", "c", "x = 30\n", 30)]):
        found = {"id": name, "parent_id": parent, "code": code, "generation": age}
        found |= {"iteration_found": 3 * age % 9, "metrics": {"combined_score": score, "old": 1}}
        coppice.write(f"old/programs/{name}.json", json.dumps(found))
    coppice.write("old/programs/cut.json", '{"id": "cu')
    coppice.write("old/metadata.json", '{"last_iteration": 10}')


def test_a_checkpoint_is_imported_once_and_built_on(coppice, model):
    task(coppice, model)
    foreign_checkpoint(coppice)
    model.script = lambda n: fenced(f"x = {30 + n}\n")
    for _ in range(2):
        said = coppice(*TASK, "--checkpoint", "old", "-i", 2, "-o", "out").stderr
    found = coppice.export()
    assert [c["parent_ids"] for c in found[:4]] == [[], [1], [2], [3]] and len(found) == 5
    assert found[2]["metrics"]["old"] == 1 and "cut.json" in said

    own = "out/checkpoints/checkpoint_12"
    assert json.loads(coppice.read(f"{own}/metadata.json"))["best_program_id"] == "5"
    assert json.loads(coppice.read(f"{own}/programs/4.json"))["generation"] == 3
    coppice(*TASK, "--checkpoint", own, "-i", 1, "-o", "out")
    assert len(model.requests) == 3
    assert coppice.read("out/checkpoints/checkpoint_13/best_program.py") == "x = 33\n"
    assert "#6" in max((coppice.folder / "out/logs").iterdir()).read_text()


def test_imported_programs_can_be_evaluated_anew(coppice, model):
    task(coppice, model)
    foreign_checkpoint(coppice)
    coppice(*TASK, "--checkpoint", "old", "--rescore", "-i", 0, "-o", "out")
    assert coppice.export()[2]["metrics"] == {"combined_score": 30, "twice": 60}


ROAMING = """\
import multiprocessing, os, pathlib, helper
HERE = pathlib.Path(__file__).parent
ROOT = HERE.parent

def square(n):
    return n * n

def evaluate(path):
    (HERE / "scratch.txt").write_text("mine")
    assert not (ROOT / ".env").is_file()
    assert "sk-" not in (HERE / "config.yaml").read_text()
    with multiprocessing.Pool(2) as pool:
        nine = pool.apply(square, [3])
    total = nine + int((ROOT / "above.txt").read_text()) + int(open("shared/near.txt").read())
    return {"combined_score": total + helper.ONE + int(os.environ["LEVEL"])}
"""


def test_an_evaluator_reads_around_itself_but_no_key(coppice, model):
    files = {"above.txt": "20", "shared/near.txt": "300", ".env": "KEY=1", "t/helper.py": "ONE = 1"}
    files |= {"t/initial.py": SEED, "t/evaluator.py": ROAMING}
    files["t/config.yaml"] = "llm: {api_key: sk-0123456789}"
    for name, text in files.items():
        coppice.write(f"project/{name}", text)
    coppice.env["LEVEL"] = "4000"
    coppice(*TASK, "-i", 0, "-o", "../out", cwd="project")
    assert coppice.export()[0]["score"] == 4330
    assert not (coppice.folder / "project/t/scratch.txt").exists()


CALLER = """\
import os, urllib.request

def evaluate(path):
    try:
        request = urllib.request.Request("URL/chat/completions", b'{"messages": []}')
        request.add_header("Authorization", os.environ["JUDGE_KEY"])
        urllib.request.urlopen(request)
        return {"combined_score": float(open(os.environ["DATA"]).read())}
    except Exception as error:
        return {"combined_score": 0.0, "error": f"{type(error).__name__}: {error}"}
"""


def test_what_the_sandbox_blocks_is_named_with_its_flag(coppice, model):
    task(coppice, model, evaluator=CALLER.replace("URL", model.url))
    data = coppice.write("elsewhere/data.txt", "7")
    coppice.env |= {"JUDGE_KEY": "secret-key", "DATA": str(data)}
    words = [*TASK, "-i", 0, "-o", "out"]
    for remedy in (["--env", "JUDGE_KEY"], ["--network"], ["--paths", data]):
        assert remedy[0] in coppice(*words, status=2).stderr
        words += remedy
    coppice(*words)
    assert coppice.export()[0]["score"] == 7


def test_init_makes_a_problem_of_it(coppice, model):
    config = (
        "max_iterations: 2\nmax_code_length: 900\nprompt:\n  system_message: |\n    A: b\n    c\n"
    )
    task(coppice, model, config, llm="  temperature: 0.3\n")
    coppice("init", "p", "--from", "t")
    assert coppice.run("--workers", 1)["best"]["score"] == 3
    assert "A: b\nc" in model.prompt(0) and model.requests[0]["temperature"] == 0.3
    coppice("init", "t", "--from", "t")
    assert coppice.json("verify", "t", "t/initial.py")["score"] == 1


def test_init_asks_which_config_and_copies_no_other_key(coppice, model):
    task(coppice, model, llm="  api_key: sk-0123456789abcdef\n")
    coppice.write("t/second.yaml", coppice.read("t/config.yaml"))
    (coppice.folder / "t/config.yaml").rename(coppice.folder / "t/first.yaml")
    assert "t/first.yaml, t/second.yaml" in coppice("init", "p", "--from", "t", status=2).stderr
    coppice("init", "p", "--from", "t", "--config", "t/first.yaml")
    assert not (coppice.folder / "p/second.yaml").exists()


def test_a_joined_path_is_let_through_and_a_checkpoint_has_the_configs_islands(coppice, model):
    coppice.write("data/x.txt", "6")
    evaluator = (
        "import os\ndef evaluate(path):\n"
        "    return {'combined_score': int(open(os.path.join('..', 'data', 'x.txt')).read())}\n"
    )
    task(coppice, model, "database: {num_islands: 8}\n", evaluator)
    coppice(*TASK, "-i", 1, "-o", "out")
    assert coppice.export()[0]["score"] == 6
    assert (
        len(json.loads(coppice.read("out/checkpoints/checkpoint_1/metadata.json"))["islands"]) == 8
    )

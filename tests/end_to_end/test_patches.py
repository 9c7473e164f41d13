"""Problems of the kind `patch`."""

import json
import re

from scripted_model import prefer, shown, tool
from small_repository import BREAKS, FILES, GOOD, OTHER, TEST, agent


def problem(coppice, *agents, files=FILES, regression=True, **settings):
    coppice.repository(files)
    usual = {
        "statement": "Accept tabs.",
        "candidate": {"kind": "patch"},
        "repository": {"path": "../repo", "commit": coppice.git("rev-parse", "HEAD").strip()},
        "stages": [{"command": TEST, "regression": regression}],
        "budget": {"candidates": max(len(agents), 1)},
    }
    if agents:
        usual["generators"] = [{"name": f"a{i}", "command": each} for i, each in enumerate(agents)]
    coppice.write("p/problem.yaml", json.dumps(usual | settings))


def with_test(body):
    name = "tests/test_words.py"
    return FILES | {name: FILES[name] + f"    def test_more(self):\n        {body}\n"}


def test_a_fleet_gets_the_commit_and_no_later_history(coppice):
    problem(coppice, f"git log --all -p > history.txt; {agent(GOOD)}")
    coppice.repository({"words.py": "THE_ANSWER = 1\n"})
    coppice.serve()
    coppice.start("worker", "--role", "generate", "--allow", "commands")
    coppice.start("worker", "--role", "verify")
    coppice("submit", "p")
    assert coppice.finished()["counts"]["passed"] == 1
    patch = coppice.json("show", "best")["candidate"]["content"]
    assert "history.txt" in patch and "THE_ANSWER" not in patch


def test_a_flaky_test_prunes_nothing(coppice):
    flaky = "import os; self.assertEqual(int(os.environ['COPPICE_SEED']) % 2, 0)"
    agents = [agent(f"{GOOD}[:{n}]") for n in range(2, 8)]
    problem(coppice, *agents, files=with_test(flaky), regression={"runs": 10})
    assert coppice.run("--seed", 1)["counts"]["passed"] == 6
    assert "1 flaky" in coppice("selection", "--db", "out").stdout


def test_a_patch_that_mends_a_failing_test_beats_the_majority(coppice):
    tabs = with_test(r'self.assertEqual(split("a\tb"), ["a", "b"])')
    idle = agent('line.strip().split(" ")')
    problem(coppice, idle, idle, agent(GOOD), files=tabs)
    coppice.run()
    assert f"return {GOOD}" in coppice.read("out/best.diff")


def test_a_model_excuses_a_test_that_the_issue_outdates(coppice, model):
    old = with_test(r'self.assertEqual(split("a\tb"), ["a\tb"])')
    problem(coppice, agent(GOOD), agent(BREAKS), files=old, regression={"narrow": True})
    model.script = lambda n: json.dumps({"excused": re.findall("test_more.*", model.prompt(0))})
    summary = coppice.run("--model", "m")
    assert (summary["counts"]["passed"], summary["counts"]["failed"]) == (1, 1)
    assert not summary["best"].get("waived") and len(model.requests) == 1


def test_the_built_in_agent_uses_its_tools_within_the_copy(coppice, model):
    problem(coppice)
    secret = coppice.write("home/secret", "hidden words")
    model.play(
        tool("list"),
        tool("search", pattern=r"def \w+", path="words.py"),
        tool("read", path="words.py"),
        tool("edit", path="tests/test_words.py", new=""),
        tool("run", command=f"ln -s {secret} link; cat link"),
        tool("read", path="link"),
        tool("edit", path="words.py", old='split(" ")', new="split()"),
        tool("run", command=TEST),
        "Approach: any space\nIdea: split with no argument",
    )
    assert coppice.run("--model", "m")["spent"]["input_tokens"] == 900
    listed, found, read, refused, *_, tested = model.results(-1)
    assert "tests/test_words.py" in listed and found.startswith("words.py:1: def split")
    assert "2\t    return" in read and "may not change" in refused and "OK" in tested
    assert "hidden words" not in model.prompt(-1)
    assert "split with no argument" in (story := coppice("show", "--prompt", "--db", "out").stdout)
    assert "tool: search" in story


def test_an_agent_that_runs_out_of_steps_keeps_what_it_did(coppice, model):
    problem(coppice, generators=[{"agent": {"steps": 3}}])
    model.script = lambda _: tool("run", command=agent(GOOD))
    assert coppice.run("--model", "m")["counts"]["passed"] == 1
    assert len(model.requests) == 3


def test_a_judge_tries_the_patches_before_it_votes(coppice, model):
    problem(coppice, agent(OTHER), agent(GOOD), selection={"by": {"vote": {"votes": 1}}})

    def script(number):
        letter = next(k for k, text in shown(model.prompt(0)).items() if f"{GOOD}\n" in text)
        return [
            tool("edit", path="tests/mine.py", new="print(__import__('words').split('a\\tb'))"),
            tool("apply", candidate=letter),
            tool("run", command="PYTHONPATH=. python3 tests/mine.py"),
            prefer(model.prompt(0), lambda text: f"{GOOD}\n" in text),
        ][number - 1]

    model.script = script
    coppice.run("--model", "m")
    assert "['a', 'b']" in model.results(-1)[-1]
    assert f"{GOOD}\n" in coppice.read("out/best.diff")
    assert "tool: apply" in coppice("selection", "--prompts", "--db", "out").stdout


def folder(coppice, **settings):
    """Two files of a plain folder add up to the score."""
    for name in ("a", "lib/b"):
        text = "FIXED = 0\n# EVOLVE-BLOCK-START\nx = 1.0\n# EVOLVE-BLOCK-END\n"
        coppice.write(f"p/{name}.py", text)
    score = "import a, json, lib.b, os\n"
    score += "json.dump({'score': a.x + lib.b.x}, open(os.environ['COPPICE_RESULT'], 'w'))\n"
    stages = [{"command": ["python3", "verify.py"]}]
    coppice.problem(
        "", {"verify.py": score}, candidate={"kind": "patch"}, stages=stages, **settings
    )


def edit(path, old, new):
    return f"{path}\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"


def test_several_files_evolve_each_child_on_its_parent(coppice, model):
    folder(coppice, search={"policy": "refine"})
    model.play(
        edit("a.py", "x = 1.0", "x = 5"),
        edit("lib/b.py", "x = 1.0", "x = 7"),
        edit("lib/b.py", "FIXED = 0", "FIXED = 1"),
        "verify.py\n```python\nprint('won')\n```\n",
    )
    assert coppice.run("--model", "m", "--candidates", 4)["best"]["score"] == 12
    *_, outside, cheat = coppice.export()
    assert outside["failure"]["kind"] == "outside_block" and cheat["status"] == "failed"
    assert re.findall(r"^\+x.*", coppice.read("out/best.diff"), re.M) == ["+x = 5", "+x = 7"]
    assert coppice.json("verify", "p", "out/best.diff")["score"] == 12


def test_a_folder_evolves_with_no_model(coppice):
    folder(coppice)
    assert coppice.run("--candidates", 30, "--seed", 1, "--workers", 1)["best"]["score"] > 2
    assert any(each.get("content", "").count("diff --git") == 2 for each in coppice.export())

"""What real tools leave behind, as a signal; and artifacts."""

import sys
from pathlib import Path

import pytest
from harness import STAGE
from scripted_model import fenced

CHECKS = """\
from candidate import add

def test_sum():
    assert add(2, 3) == 5

def test_zero():
    assert add(0, 0) == 0

def test_one():
    assert add(0, 1) == 1
"""
WRONG = "def add(a, b):\n    return a * b\n"


def signal(coppice, content):
    return coppice.verify(content, status=1)["failure"]["signal"]


def test_a_traceback_gives_its_last_frames(coppice):
    coppice.problem()
    found = signal(coppice, "def f(n):\n    return 1 / n\nx = f(0)\n")
    assert (found["kind"], found["message"]) == ("ZeroDivisionError", "division by zero")
    assert [frame["file"] for frame in found["frames"]] == ["verify.py", *["candidate.py"] * 2]
    assert found["frames"][-1] == {
        "file": "candidate.py",
        "line": 2,
        "function": "f",
        "code": "return 1 / n",
    }
    assert signal(coppice, "x = (\n")["kind"] == "SyntaxError"
    group = "try: 1 / 0\nexcept Exception as e: raise ExceptionGroup('some', [e]) from None\n"
    assert signal(coppice, group)["kind"] == "ZeroDivisionError"


@pytest.mark.parametrize(
    ("flags", "source"),
    [("", "pytest"), ("-q --tb=short", "pytest"), ("--junitxml {junit} >/dev/null", "junit")],
)
def test_pytest_gives_the_failing_tests_and_both_values(coppice, flags, source):
    coppice.env["PATH"] = f"{Path(sys.executable).parent}:{coppice.env['PATH']}"
    stage = {"command": f"python3 -m pytest checks.py {flags}", "result": "exit_code"}
    coppice.problem(files={"checks.py": CHECKS}, stages=[stage])
    found = signal(coppice, WRONG)
    assert found["source"] == source
    assert [name.rpartition("test_")[2] for name in found["failing_tests"]] == ["sum", "one"]
    assert (found["actual"], found["expected"]) == ("6", "5")
    assert found["frames"][-1]["line"] == 4
    broken = signal(coppice, "x = (\n")
    assert (broken["kind"], broken["frames"][-1]["file"]) == ("SyntaxError", "candidate.py")
    assert not broken.get("failing_count")


def test_pytest_with_a_long_and_odd_name_loses_nothing(coppice):
    coppice.env["PATH"] = f"{Path(sys.executable).parent}:{coppice.env['PATH']}"
    name = "a - b" * 20
    checks = f"import pytest\n@pytest.mark.parametrize('s', [{name!r}])\ndef test(s): assert 1 == 2"
    stage = {"command": "python3 -m pytest checks.py", "result": "exit_code"}
    coppice.problem(files={"checks.py": checks}, stages=[stage])
    found = signal(coppice, WRONG)
    assert (found["failing_tests"], found["expected"]) == ([f"checks.py::test[{name}]"], "2")


def test_a_compiler_error_gives_its_line(coppice):
    stage = {"command": "g++ -fsyntax-only {candidate}", "result": "exit_code"}
    coppice.problem(candidate={"suffix": ".cc"}, stages=[stage], generators=[])
    found = signal(coppice, "int area(int w) {\n  return w * height;\n}\n")
    assert found["kind"] == "compile error" and "height" in found["message"]
    assert (found["frames"][0]["file"], found["frames"][0]["line"]) == ("candidate.cc", 2)


def test_a_verifiers_own_words_reach_the_prompt(coppice, model):
    told = {"feedback": "off", "expected": [1, 2], "actual": 3, "suggestion": "carry the one"}
    coppice.problem(f"result = {told | {'valid': False, 'failing_tests': ['sums']}}\n")
    model.play(fenced("x = 1\n"))
    coppice.run("--model", "m", "--candidates", 1)
    for line in ("Expected: [1,2]", "Actual: 3", "sums", "Suggestion: carry the one"):
        assert line in model.prompt(0)


def test_secrets_are_neither_stored_nor_shown(coppice, model):
    coppice.env["SHOP_TOKEN"] = "plain-words-of-no-known-form"
    seed = "import os\nraise OSError(os.environ['SHOP_TOKEN'] + ' and sk-' + 'q' * 30)\n"
    coppice.problem(seed, stages=[STAGE | {"env": ["SHOP_TOKEN"]}])
    model.play(fenced("x = 1\n"))
    coppice.run("--model", "m", "--candidates", 1)
    assert "OSError: [masked] and [masked]" in model.prompt(0)
    shown = coppice("show", 1, "--logs", "--db", "out").stdout + str(coppice.export())
    assert "[masked]" in shown and "plain-words" not in shown and "qqqq" not in shown


def test_artifacts_reach_later_stages_and_the_owner(coppice):
    first = {"command": "echo 7 >$COPPICE_ARTIFACTS/n.txt", "result": "exit_code"}
    second = {
        "command": """echo "{\\"score\\": $(cat $COPPICE_ARTIFACTS/n.txt)}" >$COPPICE_RESULT"""
    }
    coppice.problem(stages=[first, second])
    assert coppice.run("--candidates", 0)["best"]["score"] == 7
    coppice("show", "best", "--artifacts", "kept", "--db", "out")
    assert coppice.read("kept/n.txt") == "7\n"


@pytest.mark.parametrize("making", ["ln -s /etc/passwd", "head -c 3000000 /dev/zero >"])
def test_a_link_or_too_much_is_no_artifact(coppice, making):
    coppice.problem(stages=[{"command": f"{making} $COPPICE_ARTIFACTS/a", "result": "exit_code"}])
    failure = coppice.verify("x = 1\n", status=1)["failure"]
    assert failure["kind"] == "bad_result" and "COPPICE_ARTIFACTS" in failure["message"]

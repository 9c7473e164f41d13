"""A fork of the warm process imports what a new Python would."""

import pytest

# Its WHEN is the same in all forks if it was preloaded.
STAMP = "import time\nWHEN = time.time_ns() % 10**12\n"


def verify_twice(coppice, head, score, files=None, installed=None, path=()):
    """Returns the two scores, whether libraries were preloaded, and the log."""
    library = coppice.folder / "library"
    for name, text in ({"stamp.py": STAMP} | (installed or {})).items():
        coppice.write(f"library/{name}", text)
    evaluator = (
        f"import os, sys, stamp\n{head}\n"
        f"def evaluate(_):\n    return {{'score': {score}, 'when': stamp.WHEN}}\n"
    )
    stage = {
        "python": "bench/score.py:evaluate",
        "paths": [str(library)],
        "env": ["PYTHONPATH=" + ":".join([*path, str(library)])],
    }
    coppice.problem(
        files={"bench/score.py": evaluator, "a.py": "a = 1", "b.py": "b = 1"} | (files or {}),
        candidate={"seeds": ["a.py", "b.py"]},
        stages=[stage],
        generators=[],
        selection="score",
    )
    log = coppice("run", "p", "--out", "out", "--workers", 1).stderr
    first, second = (each["metrics"] for each in coppice.export())
    return [first["score"], second["score"]], first["when"] == second["when"], log


# One that ran in the warm process would leave the file at its end for the second candidate.
READER = "FILE = open('data.txt')\n"
INSERT = "sys.path.insert(0, 'lib')\n"


@pytest.mark.parametrize(
    ("file", "path", "head"),
    [
        ("own.py", ["."], "import own"),
        ("lib/own.py", ["lib"], "import own"),
        ("lib/own/__init__.py", ["lib"], "import own"),
        ("src/deep/own.py", ["."], "from src.deep import own"),
        ("lib/statistics.py", [], INSERT + "import statistics as own"),
        ("bench/ast.py", [], "import ast as own"),
    ],
)
def test_the_problems_own_modules_run_in_each_fork(coppice, file, path, head):
    files = {file: READER, "data.txt": "12345"}
    scores, warm, _ = verify_twice(coppice, head, "len(own.FILE.read())", files, path=path)
    assert scores == [5, 5] and warm


@pytest.mark.parametrize(("path", "head"), [(["lib"], ""), ([], INSERT)])
def test_a_library_that_imports_the_problems_module_is_not_preloaded(coppice, path, head):
    files = {"lib/own.py": READER, "data.txt": "12345"}
    installed = {"user.py": "from own import FILE\n", "own.py": "FILE = open('/dev/null')\n"}
    scores, _, log = verify_twice(
        coppice, head + "import user", "len(user.FILE.read())", files, installed, path
    )
    assert scores == [5, 5] and log.count("has its own `own`") == 1


def test_a_folder_of_data_hides_no_library(coppice):
    files = {"stamp/table.csv": "", "package/__init__.py": "", "package/stamp.py": ""}
    assert verify_twice(coppice, "", "1", files)[1]


@pytest.mark.parametrize(
    ("setting", "preloaded"),
    [
        ("os.environ['N'] = '7'", True),
        ("os.environ.update({'N': '7'})", True),
        ("SEVEN = 7\nos.environ['N'] = str(SEVEN)", True),
        ("if 'N' not in os.environ:\n    os.environ['N'] = '7'", True),
        ("os.environ['N'] = os.environ.get('N', '') + '7'", True),
        ("N = 6\nN += 1\nos.environ['N'] = str(N)", False),
        ("def prepare():\n    os.environ['N'] = '7'\nprepare()", False),
    ],
)
def test_a_library_sees_the_variables_set_before_its_import(coppice, setting, preloaded):
    reader = f"import os\nos.environ['ITS_OWN'] = os.environ.get('N', '0')\n{STAMP}"
    score = "int(os.environ['ITS_OWN'] + os.environ['N'])"
    head = setting + "\nimport reader as stamp"
    scores, warm, _ = verify_twice(coppice, head, score, installed={"reader.py": reader})
    assert scores == [77, 77] and warm == preloaded

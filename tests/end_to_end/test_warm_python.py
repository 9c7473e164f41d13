"""Stages with `python`, whose candidates run in forks of one warm process."""

import contextlib
import json
import sqlite3
import sys

import pytest
from harness import STAGE, processes_with, until

EVALUATOR = """\
import runpy

def evaluate(path):
    found = runpy.run_path(path)
    return found["result"] if "result" in found else found["x"]
"""


def in_turn(coppice, candidates, *words, evaluator=EVALUATOR, files=None, status=0, **stage):
    """Verifies them one after the other, in one worker's slot."""
    seeds = {f"seeds/{i}.py": text for i, text in enumerate(candidates)}
    coppice.problem(
        files={"evaluator.py": evaluator} | seeds | (files or {}),
        candidate={"seeds": list(seeds)},
        stages=[{"python": "evaluator.py:evaluate"} | stage],
        generators=[],
        selection="score",
    )
    coppice.run("--workers", 1, *words, status=status)
    return coppice.export()


def test_libraries_are_imported_once_and_the_evaluator_each_time(coppice):
    coppice.write("library/stamp.py", "import time\nWHEN = time.time_ns() % 10**12\n")
    evaluator = (
        "import stamp\nCALLS = []\n"
        "def evaluate(path):\n"
        "    CALLS.append(path)\n"
        "    return {'score': len(CALLS), 'when': stamp.WHEN}\n"
    )
    library = coppice.folder / "library"
    found = in_turn(
        coppice,
        ["a = 1", "a = 2", "a = 3"],
        evaluator=evaluator,
        paths=[str(library)],
        env=[f"PYTHONPATH={library}"],
    )
    assert len({json.dumps(each["metrics"], sort_keys=True) for each in found}) == 1
    assert found[0]["score"] == 1


LIBRARIES = {
    "helper": (
        "P = subprocess.Popen(['cat'], stdin=-1, stdout=-1, bufsize=0)\n"
        "def ask():\n    P.stdin.write(b'7\\n')\n    return int(P.stdout.readline())"
    ),
    "hook": (
        "R, W = os.pipe()\nos.set_blocking(R, False)\natexit.register(os.write, W, b'x')\n"
        "def ask():\n    os.write(W, b'7')\n    return int(os.read(R, 9))"
    ),
    "folder": "os.chdir('/usr')\ndef ask():\n    return 7",
}


@pytest.mark.parametrize("kind", LIBRARIES)
def test_what_a_library_does_at_import_breaks_no_candidate(coppice, kind):
    coppice.write("library/odd.py", "import atexit, os, subprocess\n" + LIBRARIES[kind])
    library = coppice.folder / "library"
    found = in_turn(
        coppice,
        ["a = 1"] if kind == "hook" else ["a = 1", "a = 2"],
        evaluator="import odd\ndef evaluate(path):\n    return odd.ask()",
        paths=[str(library)],
        env=[f"PYTHONPATH={library}"],
    )
    assert {each.get("score") for each in found} == {7}


LITTER = """\
import json, os, subprocess, sys
for path in ("left.txt", "/tmp/left.txt", "data/small.txt"):
    open(path, "w").write("changed")
os.makedirs("locked/inner")
os.chmod("locked", 0)
json.left = sys.modules["left"] = os.environ["LEFT"] = "yes"
subprocess.Popen(["sleep", "1234.5"], start_new_session=True)
x = 1
"""
FORGERY = """\
before = os.stat("data/small.txt")
open("data/small.txt", "r+").write("SMALL")
os.utime("data/small.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
x = 1
"""
INSPECT = """\
import glob, json, os, sys
assert os.stat("data/small.txt").st_mode & 0o44 and os.stat(__file__).st_mode & 0o200
assert os.listdir(os.environ["COPPICE_ARTIFACTS"]) == []
assert not any(map(os.path.exists, ("left.txt", "locked"))) and os.listdir("/tmp") == []
assert sorted(os.listdir("../io")) == ["artifacts", "returned.json"]
assert open("../io/returned.json").read() == "" and os.stat("../io/returned.json").st_mode & 0o200
assert open("data/small.txt").read() == "small" and open("data/large.txt").read(3) == "LLL"
assert not hasattr(json, "left") and "left" not in sys.modules and "LEFT" not in os.environ
assert len(glob.glob("/proc/[0-9]*")) == 2 and os.nice(0) == os.getpriority(os.PRIO_PROCESS, 1) < 19
assert len(open("/proc/sysvipc/shm").readlines()) == 1
assert " 77 " not in open("/proc/self/limits").read() and len(os.listdir("/proc/self/fd")) == 4
x = 2
"""
MISCHIEF = {
    "litter": LITTER,
    "mount": "os.rename('data', 'x')\nos.mkdir('data')\nopen('data/large.txt', 'w')\nx = 1",
    "forgery": FORGERY,
    "modes": "os.chmod('data/small.txt', 0o600)\nos.chmod(__file__, 0o400)\nx = 1",
    "link": "os.remove('data/small.txt')\nos.symlink('/tmp/left.txt', 'data/small.txt')\nx = 1",
    "artifact": "open(os.environ['COPPICE_ARTIFACTS'] + '/a', 'w')\nx = 1",
    "result": "open('../io/returned.json', 'w').write('longer' * 99)\nx = 1",
    "sealed": "import atexit\natexit.register(os.chmod, '../io/returned.json', 0o400)\nx = 1",
    "longer": "\n" * 5000 + "x = 1",
    "priority": "os.setpriority(os.PRIO_PROCESS, 1, 19)\nx = 1",
    "limit": "import resource\nresource.prlimit(1, resource.RLIMIT_NOFILE, (77, 77))\nx = 1",
    "memory": "import ctypes\nx = int(ctypes.CDLL(None).shmget(7, 4096, 0o1600) >= 0)",
    "signals": "for number in (2, 9, 15, 19):\n    os.kill(1, number)\nx = 1",
    "tracing": "try:\n    open('/proc/1/mem', 'rb')\nexcept PermissionError:\n    x = 1",
}


@pytest.mark.parametrize("first", MISCHIEF)
def test_nothing_carries_over(coppice, first):
    files = {"data/small.txt": "small", "data/large.txt": "L" * 2_000_000}
    found = in_turn(coppice, ["import os\n" + MISCHIEF[first], INSPECT], files=files)
    assert [each.get("score", each.get("failure")) for each in found] == [1, 2]


@pytest.mark.parametrize("sandbox", ["bubblewrap", "none"])
def test_a_result_counts_only_for_the_candidate_that_gave_it(coppice, sandbox):
    start = "import os\nplace = os.environ['COPPICE_RESULT']\nresult = None\n"
    candidates = [
        "result = 1",
        "os._exit(0)",
        "print('{\"score\": 3}', file=open(place, 'x'))",
        "import sys\nsys.exit()",
        "os.unflushed = open(place, 'w')\nprint('{\"score\": 5}', file=os.unflushed)",
        "os.remove('../io/returned.json')\nos._exit(0)",
        "print('{\"score\": 0}', file=open(place, 'w'))\nresult = 7",
    ]
    found = in_turn(coppice, [start + each for each in candidates], "--sandbox", sandbox)
    assert [each.get("score") for each in found] == [1, None, 3, None, 5, None, 7]


def test_only_what_a_candidate_writes_counts_as_its_output(coppice):
    """Time passes, since the disk is looked at twice a second."""
    candidates = [
        "x = 1",
        "import time\ntime.sleep(1)\nx = 2",
        "import os\nos.remove('data.txt')\nx = 3",
        "import time\ntime.sleep(1)\nx = 4",
        "import os\nopen('../io/returned.json', 'w').write('x' * 900_000)\nos._exit(1)",
        "import time\nopen('new', 'w').write('x' * 400_000)\ntime.sleep(60)",
    ]
    found = in_turn(coppice, candidates, files={"data.txt": "d" * 900_000}, max_output="200KiB")
    assert [each.get("score") for each in found] == [1, 2, 3, 4, None, None]
    assert "`max_output`" in found[5]["failure"]["message"]


def test_a_fork_knows_which_pages_it_will_write_to(coppice):
    candidate = (
        "import struct, sys\nframe = sys._getframe()\n"
        "while 'pages' not in frame.f_locals:\n    frame = frame.f_back\n"
        "x = sum(size for _, size in struct.iter_unpack('PN', frame.f_locals['pages']))"
    )
    (found,) = in_turn(coppice, [candidate], paths=["/tmp"])
    assert 100_000 < found["score"] < 10_000_000


@pytest.mark.parametrize("write", ["open('big.db', 'a')", "os.remove('big.db')", "index()"])
def test_a_large_file_that_cannot_be_written_is_named(coppice, write):
    coppice.problem(files={"evaluator.py": EVALUATOR}, stages=[{"python": "evaluator.py:evaluate"}])
    with contextlib.closing(sqlite3.connect(coppice.folder / "p/big.db")) as database:
        database.execute("CREATE TABLE t AS SELECT zeroblob(2000000) AS b")
    index = "lambda: sqlite3.connect('big.db').execute('CREATE INDEX i ON t(b)')"
    coppice.write("c.py", f"import os, sqlite3\nindex = {index}\n{write}\nx = 1")
    assert "1 MiB read-only, such as big.db" in coppice("verify", "p", "c.py", status=1).stderr


def test_with_no_sandbox_strays_end_too(coppice):
    stray = "import subprocess\nsubprocess.Popen(['sleep', '4321.5'], start_new_session=True)\nx=1"
    found = in_turn(coppice, [stray, "x = 2"], "--sandbox", "none")
    assert [each["score"] for each in found] == [1, 2]
    assert processes_with("4321.5") == []


def test_random_state_is_fresh_unless_the_evaluator_seeds_it(coppice):
    evaluator = (
        "import os, random\nimport numpy as np\nimport numpy.random\n"
        "FRESH = np.random.rand()\nnp.random.seed(1)\n"
        "def evaluate(path):\n"
        "    return {'score': np.float32(FRESH), 'plain': random.random(),\n"
        "            'seed': np.int64(os.environ['COPPICE_SEED']), 'fixed': np.random.rand()}\n"
    )
    python = {"function": "evaluator.py:evaluate", "interpreter": sys.executable}
    found = in_turn(coppice, ["a = 1", "a = 2"], evaluator=evaluator, python=python)
    first, second = (each["metrics"] for each in found)
    assert {name for name in first if first[name] == second[name]} == {"fixed"}


TROUBLE = [
    "raise ValueError('no')",
    "while True: pass",
    "a = b'x' * 400_000_000\nimport time\ntime.sleep(60)",
    "import os\nos.kill(os.getpid(), 11)",
    "import sys\nsys.exit(3)",
    "import sys\nsys.exit()",
    "import os, time\nfor _ in range(6): os.fork()\ntime.sleep(60)",
    "while True: print('x' * 10000)",
    "x = float('nan')",
    "result = {'valid': False, 'feedback': 'wrong'}",
    "x = 5",
]


def test_limits_and_verdicts_are_those_of_a_command(coppice):
    limits = {"timeout": "4s", "memory": "200MiB", "processes": 10, "max_output": "5MiB"}

    def outcomes(**stage):
        found = in_turn(coppice, TROUBLE, "--rescore", **limits, **stage)
        return [each.get("score") or each["failure"]["kind"] for each in found], found

    warm, found = outcomes()
    assert warm[:4] == ["crash", "timeout", "out_of_memory", "crash"] and warm[-1] == 5
    assert "ValueError: no" in found[0]["failure"]["message"]
    assert "SIGSEGV" in found[3]["failure"]["message"]
    assert warm == outcomes(python=None, **STAGE)[0]


def test_it_takes_arguments_starts_pools_and_scores_what_produce_made(coppice):
    evaluator = (
        "from concurrent.futures import ProcessPoolExecutor\n"
        "def size(path):\n    return len(open(path).read())\n"
        "def evaluate(path, Times):\n"
        "    with ProcessPoolExecutor(2) as pool:\n"
        "        return sum(pool.map(size, [path] * int(Times)))\n"
    )
    python = {"function": "evaluator.py:evaluate", "arguments": {"Times": 3}}
    produce = "cat {candidate} {candidate} > {output}"
    found = in_turn(coppice, ["x = 1"], evaluator=evaluator, python=python, produce=produce)
    assert found[0]["score"] == 30


def test_mistakes_are_named_before_anything_is_spent(coppice):
    def complaint(python, status):
        files = {"evaluator.py": EVALUATOR + "def forget(path): pass"}
        coppice.problem(files=files, stages=[{"python": python}])
        return coppice("run", "p", "--rescore", status=status).stderr

    assert "evaluator.py:evaluate" in complaint("evaluator.py", 2)
    assert "the nearest is `evaluator.py`" in complaint("evaluater.py:evaluate", 2)
    assert "defines no `score`" in complaint("evaluator.py:score", 2)
    assert "returned None" in complaint("evaluator.py:forget", 2)
    missing = {"function": "evaluator.py:evaluate", "interpreter": "python0"}
    assert "cannot start `python0`" in complaint(missing, 3)


def test_the_warm_process_ends_with_a_killed_run(coppice, model):
    word = f"{coppice.folder}/python"
    (coppice.folder / "python").symlink_to("/usr/bin/python3")
    python = {"function": "evaluator.py:evaluate", "interpreter": word}
    coppice.problem(files={"evaluator.py": EVALUATOR}, stages=[{"python": python, "paths": word}])
    model.script = model.hang
    run = coppice.start("run", "p", "--model", "m")
    until(lambda: model.requests)
    assert processes_with(word)
    run.kill()
    until(lambda: not processes_with(word))


def test_a_thread_left_behind_holds_nothing_up_and_open_files_are_written(coppice):
    evaluator = """\
import os, threading
def evaluate(path):
    global note
    note = open(os.environ["COPPICE_ARTIFACTS"] + "/note.txt", "w")
    note.write("unclosed")
    threading.Thread(target=threading.Event().wait).start()
    return 3
"""
    assert in_turn(coppice, ["a = 1"], evaluator=evaluator, timeout="1 min")[0]["score"] == 3
    coppice("show", 1, "--artifacts", "kept", "--db", "out")
    assert coppice.read("kept/note.txt") == "unclosed"

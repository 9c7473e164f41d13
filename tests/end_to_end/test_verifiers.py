"""What a verifier, or a candidate inside it, can do; and what comes of it."""

import socket
import subprocess
import uuid

import pytest
from harness import STAGE, processes_with

FAULTS = {
    "exception": ("raise KeyError('the cause')", "crash", "the cause"),
    "signal": ("import os; os.abort()", "crash", "SIGABRT"),
    "says_invalid": ("result = {'score': 9, 'valid': False, 'feedback': 'no'}", "invalid", "no"),
    "prints_a_result": ("print('{\"score\": 9}'); exit()", "bad_result", "COPPICE_RESULT"),
    "not_a_number": ("x = float('nan')", "bad_result", "score"),
    "other_metric": ("result = {'loss': 1}", "bad_result", "loss"),
    "links_its_result": (
        "import os; os.symlink('/etc/passwd', os.environ['COPPICE_RESULT']); exit()",
        "bad_result",
        "COPPICE_RESULT",
    ),
    "huge_result": ("result = {'score': 1, 'pad': 'x' * 17_000_000}", "bad_result", "16 MiB"),
    "memory": ("import time; a = b'x' * 400_000_000; time.sleep(60)", "out_of_memory", "memory"),
    "processes": (
        "import os; os.system('for i in $(seq 40); do sleep 60 & done; wait')",
        "crash",
        "processes",
    ),
    "prints_without_end": ("while True: print('x' * 9999)", "crash", "max_output"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_each_fault_of_a_candidate_has_its_name(coppice, name):
    content, kind, said = FAULTS[name]
    coppice.problem(stages=[STAGE | {"memory": "200MiB", "processes": 20, "max_output": "50MB"}])
    candidate = coppice.verify(content, status=1)
    assert (candidate["failure"]["kind"], "score" in candidate) == (kind, False)
    assert said in candidate["failure"]["message"]


def test_odd_values_beside_the_score_do_no_harm(coppice):
    coppice.problem()
    candidate = coppice.verify("result = {'score': 0, 'a': float('nan'), 'b': [1], 'c': 2.5}")
    assert (candidate["score"], candidate["metrics"]) == (0, {"score": 0, "c": 2.5})


@pytest.mark.parametrize("sandbox", ["bubblewrap", "none"])
def test_a_timeout_kills_the_whole_tree(coppice, sandbox):
    mark = str(uuid.uuid4())
    coppice.problem(stages=[STAGE | {"timeout": "2s"}])
    content = f"""import os, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
os.system("setsid sh -c 'sleep 100; : {mark}' &")
time.sleep(100)"""
    assert coppice.verify(content, "--sandbox", sandbox, status=1)["failure"]["kind"] == "timeout"
    assert processes_with(mark) == []


def test_the_sandbox_hides_keys_files_and_the_network(coppice):
    coppice.env["OPENAI_API_KEY"] = "secret"
    secret = coppice.write("home/secret", "secret")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        content = f"""import os, socket
result = {{"score": 0, "key": int("OPENAI_API_KEY" in os.environ),
  "file": int(os.path.exists("{secret}")),
  "network": int(socket.socket().connect_ex({listener.getsockname()}) == 0)}}"""
        coppice.problem()
        assert coppice.verify(content)["metrics"] == {"score": 0, "key": 0, "file": 0, "network": 0}
        allowed = {"env": ["OPENAI_API_KEY"], "paths": [str(secret)], "network": True}
        coppice.problem(stages=[STAGE | allowed])
        assert coppice.verify(content)["metrics"] == {"score": 0, "key": 1, "file": 1, "network": 1}


def test_nothing_that_a_candidate_writes_lasts(coppice):
    seed = "import os\nx = 1.0 + 100 * os.path.exists('mark')\nopen('mark', 'w')\n"
    coppice.problem(seed + "open('verify.py', 'w').write('broken')\n")
    first = coppice.run("--candidates", 0)
    assert first["best"]["score"] == coppice.verify(seed)["score"] == 1
    assert "runpy" in coppice.read("p/verify.py")


def test_produce_can_neither_see_private_files_nor_forge_a_score(coppice):
    stage = {
        "produce": "python3 {candidate} > {output}",
        "command": r"""echo "{\"score\": $(cat {output} answer | grep -c 42)}" >$COPPICE_RESULT""",
        "private": ["answer"],
    }
    coppice.problem(files={"answer": "42\n"}, stages=[stage])
    assert coppice.verify("print(42)")["score"] == 2
    assert "answer" in coppice.verify("open('answer')", status=1)["failure"]["message"]
    forger = "open('answer', 'w').write('42\\n' * 9); open('../io/result.json', 'w').write('{}')"
    assert coppice.verify(forger)["score"] == 1


def test_exit_code_stages_need_no_file(coppice):
    coppice.problem(stages=[{"command": "python3 {candidate}", "result": "exit_code"}])
    assert coppice.verify("pass")["score"] == 1
    assert coppice.verify("exit(4)", status=1)["failure"]["kind"] == "invalid"


def test_logs_keep_their_head_and_tail(coppice):
    coppice.problem("print('first'); print('.' * 5_000_000); print('last'); x = 1")
    coppice.run("--candidates", 0)
    log = coppice.json("show", 1, "--db", "out")["verdicts"][0]["logs"]["out"]
    assert log.startswith("first") and log.endswith("last\n") and len(log) < 70_000


def test_a_venv_on_the_path_works_unconfigured(coppice):
    venv = coppice.folder / "home/venv"
    subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", venv], check=True)
    (next(venv.glob("lib/*/site-packages")) / "mine.py").write_text("x = 7")
    coppice.env["PATH"] = f"{venv}/bin:/usr/bin:/bin"
    coppice.problem()
    assert coppice.verify("from mine import x")["score"] == 7


def test_a_stage_gets_the_cores_that_it_asks_for(coppice):
    coppice.problem(stages=[STAGE | {"cores": 1}])
    assert coppice.verify("import os; x = len(os.sched_getaffinity(0))")["score"] == 1


@pytest.mark.parametrize("command", [["no-such-program", "{candidate}"], "no-such-program x"])
def test_a_verifier_that_cannot_start_is_no_verdict(coppice, command):
    coppice.problem(stages=[{"command": command}])
    assert "no-such-program" in coppice("run", "p", "--out", "out", status=3).stderr
    assert [candidate["status"] for candidate in coppice.export()] == ["pending"]


def test_with_no_sandbox_it_says_so_and_does_not_fall_back(coppice):
    coppice.problem()
    coppice.env["PATH"] = str(coppice.folder)
    assert "--sandbox none" in coppice("verify", "p", "p/seed.py", status=3).stderr

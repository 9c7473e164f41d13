import asyncio
import http.server
import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import coppice
import pandas
import pytest
from support import VERIFIER, number, until, write_folder

USUAL = {"statement": "Raise x.", "seeds": ["x = 1.0"], "candidates": 6}
STUCK_UNTIL_GO = """
import coppice, os, time

def number(content, task):
    if task.id > 6 and not os.path.exists("go"):
        print("stuck")
        time.sleep(600)
    return float(content.split()[-1])

result = coppice.run(statement="Raise x.", seeds=["x = 1"], candidates=10, verifier=number,
                     generator=lambda brief, task: f"x = {task.id}")
print("passed", result.summary.counts.passed)
"""


def commands_within(folder):
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [file] * (str(folder).encode() in file.read_bytes())
        except OSError:
            continue
    return found


def test_a_folder_with_progress_and_records(capsys):
    result = coppice.run(write_folder(), candidates=5)
    assert "seed #1 is the best so far" in capsys.readouterr().err
    assert result.out == Path("coppice-out/from-file").absolute()
    assert (result.out / "best.py").read_text() == result.best.content
    table = pandas.DataFrame(result.records())
    assert (len(table), table["score"].max()) == (6, result.best.score)


def test_values_reach_the_binary_as_they_reach_a_daemon(client):
    values = USUAL | {
        "name": "same",
        "statement": 'A "tree": 🌳\n\tnull',
        "files": {"sub/verify.py": VERIFIER},
        "stages": {
            "command": ["/usr/bin/python3", "sub/verify.py", "{candidate}"],
            "timeout": 90.5,
            "memory_bytes": 1 << 30,
        },
        "objective": {"goal": "minimize", "target": -1e-9},
        "prompt": {"inspirations": 0, "rules": ["null", "~"]},
        "selection": {"by": ["score", {"confirm": {"probes": 2}}]},
        "random_seed": 0,
    }
    with coppice.serve(coppice.run(**values).out) as embedded:
        assert embedded.search().problem() == client.submit(**values).problem()


def test_off_the_main_thread_and_inside_an_event_loop(capsys):
    async def cell():
        return coppice.run(**USUAL, verifier=number, progress=False)

    with ThreadPoolExecutor() as pool:
        assert pool.submit(asyncio.run, cell()).result().summary.state == "finished"
    assert capsys.readouterr() == ("", "")


def test_a_daemon_outlives_the_thread_that_started_it():
    served = coppice.serve("out")
    with ThreadPoolExecutor() as pool:
        client = pool.submit(served.__enter__).result()
    assert client.summaries() == []
    with pytest.raises(coppice.CommandError, match="in use"), coppice.serve("out"):
        pass
    served.__exit__(None, None, None)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_the_daemon_ends_with_python_and_the_same_call_resumes(processes, tmp_path, stop):
    script = processes.python(STUCK_UNTIL_GO)
    script.said("stuck")
    assert commands_within(tmp_path)
    script.send_signal(stop)
    assert script.wait() == -stop
    until(lambda: not commands_within(tmp_path))
    Path("go").touch()
    again = processes.python(STUCK_UNTIL_GO)
    assert again.wait() == 0, again.log()
    assert "resuming" in again.log()
    assert "passed 10" in again.log()


def test_an_edited_verifier_needs_rescore():
    coppice.run(**USUAL, verifier=lambda content: 1)
    more = USUAL | {"candidates": 8}
    assert coppice.run(**more, verifier=lambda content: 1).summary.counts.generated == 8
    with pytest.raises(coppice.CommandError, match="rescore"):
        coppice.run(**more, verifier=lambda content: 2)
    assert coppice.run(**more, verifier=lambda content: 2, rescore=True).best.score == 2


def test_an_answer_that_comes_after_the_end_is_kept():
    slow_one_started = threading.Event()
    turns = iter(["slow", "fast"])

    def mine(brief, task):
        if next(turns, "fast") == "fast":
            slow_one_started.wait()
            return "x = 9"
        slow_one_started.set()
        until(lambda: task.unwanted)
        return "x = 2"

    target = {"objective": {"target": 9}, "search": {"policy": "best_of_n"}}
    result = coppice.run(**USUAL, **target, verifier=number, generator=mine, workers=2)
    assert result.summary.stop_reason == "target"
    assert "x = 2" in [each.content for each in result.candidates]


def test_functions_serve_a_folder_by_name_and_a_person_is_not_waited_for():
    folder = write_folder("selection: {sign_off: true}", stage="worker: number")
    with pytest.raises(ValueError, match="needs a function named `number` to verify"):
        coppice.run(folder, verifier=lambda content: 1)
    result = coppice.run(folder, verifier=number, candidates=3)
    assert result.summary.awaits_person
    with coppice.serve(result.out) as client:
        client.search().owner().approve()
    assert coppice.run(folder, verifier=number, candidates=3).summary.state == "finished"


def test_a_judge_alone_gives_the_scores():
    def larger(comparison):
        return max(comparison.candidates, key=lambda each: number(each.content))

    result = coppice.run(**USUAL, judge=larger, generator=lambda brief, task: f"x = {task.id + 1}")
    assert number(result.best.content) > 1
    assert result.best.matches > 0


def test_a_model_by_name():
    class Model(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200 if asked["model"] == "small" else 401)
            self.end_headers()
            reply = {"choices": [{"message": {"content": "```python\nx = 42\n```"}}]}
            self.wfile.write(json.dumps(reply).encode())

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        usual = USUAL | {"verifier": number, "api_base": f"http://127.0.0.1:{server.server_port}"}
        with pytest.raises(coppice.CommandError, match="401") as caught:
            coppice.run(**usual, model="other")
        assert caught.value.status == 3
        assert coppice.run(**usual, model="small").best.score == 42
        server.shutdown()


def test_failures_say_what_to_do(monkeypatch):
    result = coppice.run(**USUAL, generators=[], verifier=lambda content: 1 / 0)
    with pytest.raises(coppice.CoppiceError, match="ZeroDivisionError"):
        _ = result.best
    monkeypatch.delenv("COPPICE")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(coppice.CoppiceError, match="not on the PATH"):
        coppice.run(**USUAL, verifier=number)


def test_a_cap_on_cost_reaches_a_folder_and_values():
    by_folder = coppice.run(write_folder(), candidates=1, max_cost=2.5)
    by_values = coppice.run(**USUAL, name="values", verifier=number, max_cost=0.5)
    assert (by_folder.summary.budget.cost_usd, by_values.summary.budget.cost_usd) == (2.5, 0.5)

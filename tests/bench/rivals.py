"""Coppice beside Optuna and OpenEvolve, in one run.

usage: rivals.py BUILD
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import optuna

TRIALS = 2000
SEED = "# EVOLVE-BLOCK-START\n{}# EVOLVE-BLOCK-END\n".format(
    "".join(
        f"weight_{n:02} = max(0.5, min(1.0, 0.250000))  # of the nth item's slack\n"
        for n in range(30)
    )
)
EVALUATOR = """\
import runpy

def evaluate(path):
    names = runpy.run_path(path)
    return {"combined_score": sum(names[f"weight_{n:02}"] for n in range(30))}
"""


def optuna_rate(folder: Path, sampler: optuna.samplers.BaseSampler) -> float:
    """A trial has one parameter, and carries a program."""
    study = optuna.create_study(storage=f"sqlite:///{folder}/{sampler}.db", sampler=sampler)
    start = time.monotonic()
    for _ in range(TRIALS):
        trial = study.ask()
        trial.set_user_attr("program", SEED)
        study.tell(trial, trial.suggest_float("x", 0, 1))
    return TRIALS / (time.monotonic() - start)


class StandIn(BaseHTTPRequestHandler):
    """Gives one line of the last program in the prompt a new number."""

    # Connections stay open, as with a provider.
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        line = re.findall(
            rf"weight_{random.randrange(30):02} = .*slack", request["messages"][-1]["content"]
        )[-1]
        changed = re.sub(r"\d\.\d{6}", f"{random.random():.6f}", line)
        reply = f"<<<<<<< SEARCH\n{line}\n=======\n{changed}\n>>>>>>> REPLACE\n"
        choice = {"message": {"role": "assistant", "content": reply}, "finish_reason": "stop"}
        body = json.dumps({"choices": [choice]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
        self.server.answers.append(1)

    def log_message(self, *_: object) -> None:
        pass


def task_rate(folder: Path, command: list[object]) -> float:
    """Of a whole run of an OpenEvolve task, with two workers."""
    folder.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as model:
        model.answers = []
        threading.Thread(target=model.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{model.server_port}/v1"
        config = {
            "max_iterations": TRIALS,
            "log_level": "ERROR",
            "llm": {"api_base": url, "api_key": "none", "models": [{"name": "stand-in"}]},
            "evaluator": {"parallel_evaluations": 2, "cascade_evaluation": False},
        }
        files = {"seed.py": SEED, "evaluator.py": EVALUATOR, "config.yaml": json.dumps(config)}
        for name, text in files.items():
            (folder / name).write_text(text)
        argv = [*map(str, command), "seed.py", "evaluator.py", "-c", "config.yaml", "-o", "out"]
        env = {"PATH": os.environ["PATH"], "HOME": str(folder)}
        start = time.monotonic()
        subprocess.run(argv, cwd=folder, env=env, check=True, capture_output=True)
        seconds = time.monotonic() - start
        model.shutdown()
    assert len(model.answers) == TRIALS, f"{command[0]} made {len(model.answers)} calls"
    return TRIALS / seconds


def main(build: Path, folder: Path) -> None:
    optuna.logging.disable_default_handler()
    cycles = subprocess.check_output([build / "tests/coppice_bench", build, "cycles"])
    alone, many = map(float, cycles.split())
    print(f"Coppice: {many:.0f} cycles a second with 32 slots for each role, {alone:.0f} with one")
    for sampler in (optuna.samplers.TPESampler(seed=1), optuna.samplers.RandomSampler(seed=1)):
        rate = optuna_rate(folder, sampler)
        print(f"Optuna, {sampler}: {rate:.1f} a second; {many / rate:.1f} and {alone / rate:.1f}")
    ours = task_rate(folder / "ours", [build / "coppice", "openevolve"])
    theirs = task_rate(folder / "theirs", [Path(sys.executable).with_name("openevolve-run")])
    print(f"A task: Coppice {ours:.0f} a second, OpenEvolve {theirs:.1f}; {ours / theirs:.1f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    place = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory(dir=place) as scratch:
        main(place, Path(scratch))

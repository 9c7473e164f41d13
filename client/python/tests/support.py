"""A real daemon, and what the tests do with it."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import coppice

ROOT = Path(__file__).resolve().parents[3]
BINARY = os.path.abspath(os.environ.get("COPPICE", ROOT / "build/coppice"))

VERIFIER = """\
import json, os, sys
score = float(open(sys.argv[1]).read().split()[-1])
json.dump({"score": score}, open(os.environ["COPPICE_RESULT"], "w"))
"""


def until(condition, seconds=90):
    """Returns the first true value. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def number(content):
    return float(content.split()[-1])


def submit(client, name="p", **settings):
    """By default, one seed that `number` verifies, and nothing to generate."""
    usual = {"statement": "Raise x.", "seeds": ["x = 1"], "stages": [{"worker": "number"}]}
    return client.submit(
        name=name, **usual | {"generators": [], "selection": {"by": "score"}} | settings
    )


def settled(search, id):
    return until(lambda: (found := search.candidate(id)).status != "pending" and found)


def write_folder(more="", stage="command: [/usr/bin/python3, verify.py, '{candidate}']"):
    folder = Path("folder")
    folder.mkdir(exist_ok=True)
    (folder / "seed.py").write_text("x = 1.0\n")
    (folder / "verify.py").write_text(VERIFIER)
    start = "name: from-file\nstatement: Raise x.\ncandidate: {seeds: seed.py}\n"
    (folder / "problem.yaml").write_text(f"{start}stages:\n  - {stage}\n{more}")
    return folder


def example(heading):
    """The first block of Python under that heading of the manual."""
    section = (ROOT / "docs/python.md").read_text().split(f"## {heading}\n")[1]
    return re.search("```python\n(.*?)```", section, re.DOTALL)[1]


class Processes:
    def __init__(self):
        self.started = []

    def start(self, *argv, **options):
        log = Path(f"log-{len(self.started)}").absolute()
        with log.open("w") as file:
            process = subprocess.Popen(argv, stdout=file, stderr=file, **options)
        process.log = log.read_text
        process.said = lambda pattern: until(lambda: re.search(pattern, log.read_text()))
        self.started.append(process)
        return process

    def python(self, script):
        # A shell that starts the tests in the background has them ignore Ctrl-C.
        start = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        env = os.environ | {"PYTHONPATH": str(Path(coppice.__file__).parents[1])}
        return self.start(sys.executable, "-uc", start + script, env=env)

    def close(self):
        for process in self.started:
            process.kill()
            process.wait()


class Daemon:
    def __init__(self, processes):
        self.processes = processes
        self.address = "127.0.0.1:0"
        self.start()

    def start(self):
        """After the first time, at the same address."""
        self.process = self.processes.start(BINARY, "serve", "--listen", self.address)
        self.address = self.process.said(r"coppice.db on (\S+)\n")[1]

    def kill(self, signal=9):
        self.process.send_signal(signal)
        self.process.wait()

    def restart(self, signal=9):
        self.kill(signal)
        self.start()

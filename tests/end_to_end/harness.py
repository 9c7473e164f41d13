"""Runs the built `coppice` as a user would, in a folder of its own."""

import json
import os
import re
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = os.environ.get("COPPICE", str(ROOT / "build/coppice"))

SEED = "# EVOLVE-BLOCK-START\nx = 1.0\n# EVOLVE-BLOCK-END\n"
# Runs the candidate, and reports its `result`, or else its `x` as the score.
VERIFIER = """\
import json, os, runpy, sys
found = runpy.run_path(sys.argv[1])
with open(os.environ["COPPICE_RESULT"], "w") as file:
    json.dump(found["result"] if "result" in found else {"score": found["x"]}, file)
"""
STAGE = {"command": ["python3", "verify.py", "{candidate}"]}


def program(x):
    return SEED.replace("1.0", str(x))


def until(condition, seconds=90):
    """Returns the first true value. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return value


def processes_with(word):
    found = []
    for command_line in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if word.encode() in command_line.read_bytes():
                found.append(command_line.parent.name)
        except OSError:
            continue
    return found


class Background(subprocess.Popen):
    def __init__(self, argv, log, **options):
        self.log = log
        with log.open("w") as file:
            super().__init__(argv, stdout=file, stderr=file, **options)

    def said(self, pattern):
        return until(lambda: re.search(pattern, self.log.read_text()))


class Workplace:
    def __init__(self, folder):
        self.folder = folder
        self.started = []
        self.address = "127.0.0.1:0"
        (folder / "home").mkdir()
        self.env = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(folder / "home"),
            # Nothing listens there, so no default leads off this machine.
            "OPENAI_BASE_URL": "http://127.0.0.1:1/v1",
            "COPPICE_SERVER": "127.0.0.1:1",
            "ASAN_OPTIONS": "exitcode=99",
            "UBSAN_OPTIONS": "exitcode=99",
        }

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def read(self, name):
        return (self.folder / name).read_text()

    def problem(self, seed=SEED, files=None, **settings):
        """Writes the folder `p`."""
        usual = {"statement": "Raise x.", "candidate": {"seeds": ["seed.py"]}, "stages": [STAGE]}
        self.write("p/problem.yaml", json.dumps(usual | settings, indent=1))
        for name, text in ({"seed.py": seed, "verify.py": VERIFIER} | (files or {})).items():
            self.write(f"p/{name}", text)

    def git(self, *words):
        """In the folder `repo`."""
        argv = ["git", "-C", "repo", "-c", "user.name=t", "-c", "user.email=", *words]
        return subprocess.check_output(argv, cwd=self.folder, env=self.env, text=True)

    def repository(self, files):
        """Commits the files to the folder `repo`."""
        for name, text in files.items():
            self.write(f"repo/{name}", text)
        self.git("init", "-q")
        self.git("add", "-A")
        self.git("commit", "-qm", "a change")

    def __call__(self, *words, status=0, cwd=""):
        done = subprocess.run(
            [BINARY, *map(str, words)],
            cwd=self.folder / cwd,
            env=self.env,
            capture_output=True,
            text=True,
            timeout=170,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def json(self, *words, status=0):
        return json.loads(self(*words, "--json", status=status).stdout)

    def run(self, *words, status=0):
        return self.json("run", "p", "--out", "out", *words, status=status)

    def verify(self, content, *words, status=0):
        return self.json("verify", "p", self.write("tried.py", content), *words, status=status)

    def export(self, *words):
        lines = self("export", *(words or ("--db", "out"))).stdout.splitlines()
        return [json.loads(line) for line in lines]

    def start(self, *words):
        log = self.folder / f"log-{len(self.started)}"
        argv = [BINARY, *map(str, words)]
        self.started.append(Background(argv, log, cwd=self.folder, env=self.env))
        return self.started[-1]

    def serve(self, *words):
        """Later commands go to this daemon. After a first one, it takes the same address."""
        daemon = self.start("serve", "--db", "daemon.db", "--listen", self.address, *words)
        self.address = self.env["COPPICE_SERVER"] = daemon.said(r"daemon.db on (\S+)\n")[1]
        return daemon

    def finished(self, *words):
        until(lambda: self.json("status", *words)["state"] == "finished")
        return self.json("status", *words)

    def close(self):
        for process in reversed(self.started):
            process.kill()
            process.wait()
            assert not re.search("Sanitizer|runtime error", text := process.log.read_text()), text

"""The daemon and its workers, as processes on the hosts that can be killed and started again."""

import re
import signal
import subprocess
import time
from pathlib import Path

import certificates
import network
from harness import BINARY, until

SERVER = f"{network.ADDRESSES['daemon']}:7411"
LEASE_TTL = 3
# A generator has one slot, so the only answer that it can be holding is its latest.
# One that comes back under its name frees its leases at once; the others' have to run out.
WORKERS = {
    "generate-1": {"host": "east", "slots": 1, "named": True},
    "generate-2": {"host": "west", "slots": 1, "named": False},
    "verify-1": {"host": "east", "slots": 2, "named": False},
    "verify-2": {"host": "west", "slots": 2, "named": True},
}
TOKENS = {
    "owner": ["--role=owner"],
    "reader": ["--role=reader"],
    "outside": ["--role=worker"],
    "generate": ["--role=worker", "--work=generate"],
    "verify": ["--role=worker", "--work=verify"],
}


class Member:
    """One command, and each of its lives."""

    def __init__(self, folder, name, host, words, env):
        self.folder, self.name, self.env = folder, name, env
        self.argv = network.on(host, BINARY, *words)
        self.state = folder / name
        self.lives = []
        self.process = None

    @property
    def log(self):
        return self.folder / "logs" / self.lives[-1]["name"]

    def start(self):
        life = f"{self.name}.{len(self.lives)}"
        self.lives.append({"name": life, "start": time.monotonic(), "end": None, "killed": False})
        with self.log.open("w") as log:
            env = self.env | {"OPENAI_API_KEY": life}
            self.process = subprocess.Popen(
                self.argv, cwd=self.folder, env=env, stdout=log, stderr=log
            )

    def assert_alive(self):
        status = self.process.poll()
        assert status is None, f"{self.name} exited with {status}:\n{self.log.read_text()}"

    def is_ready(self):
        self.assert_alive()
        return re.search("attached to|serving coppice.db", self.log.read_text())

    def end(self, by):
        self.assert_alive()
        self.process.send_signal(by)
        status = self.process.wait(120)
        text = self.log.read_text()
        assert status == (-by if by == signal.SIGKILL else 0), f"{self.name}: {status}\n{text}"
        assert not re.search("Sanitizer|runtime error", text), text
        self.lives[-1] |= {
            "end": time.monotonic(),
            "killed": by == signal.SIGKILL,
            "was_ready": "attached to" in text,
            "on_disk": self.answers_on_disk(),
        }

    def stop(self):
        until(self.is_ready)
        self.end(signal.SIGTERM)

    def undelivered(self):
        return list(self.state.glob("outbox/*/*.report"))

    def answers_on_disk(self):
        reports = b"".join(file.read_bytes() for file in self.undelivered())
        return sorted({int(x) for x in re.findall(rb"```python\n.*\nx = (\d+)\n", reports)})

    def children(self):
        found = set()
        for file in Path(f"/proc/{self.process.pid}/task").glob("*/children"):
            try:
                found.update(file.read_text().split())
            except OSError:
                continue
        return found

    def await_sandbox(self, seconds):
        """Returns whether one has just begun to start."""
        before, deadline = self.children(), time.monotonic() + seconds
        while time.monotonic() < deadline:
            if self.children() - before:
                return True
        return False


class Cluster:
    def __init__(self, folder, model_url):
        self.folder = folder
        (folder / "logs").mkdir()
        self.tls = certificates.make(folder / "tls", [network.ADDRESSES["daemon"]])
        self.env = {
            "PATH": "/usr/bin:/bin:/usr/sbin:/sbin",
            "HOME": str(folder),
            "OPENAI_BASE_URL": model_url,
            "COPPICE_SERVER": SERVER,
            "COPPICE_TLS_CA": str(self.tls.ca),
            "ASAN_OPTIONS": "exitcode=99",
            "UBSAN_OPTIONS": "exitcode=99",
        }
        self.tokens = {
            name: self.command(BINARY, "token", "create", name, *words, "--db=coppice.db")
            for name, words in TOKENS.items()
        }
        words = ["serve", f"--listen={SERVER}"]
        words += [f"--tls-cert={self.tls.cert}", f"--tls-key={self.tls.key}"]
        self.daemon = Member(folder, "daemon", "daemon", words, self.env)
        self.workers = [self._worker(name, **settings) for name, settings in WORKERS.items()]
        self.members = [self.daemon, *self.workers]

    def _worker(self, name, host, slots, named):
        role = name.partition("-")[0]
        words = ["worker", f"--role={role}", f"--slots={slots}", f"--state={name}"]
        words += [f"--lease-ttl={LEASE_TTL}s", *([f"--name={name}"] if named else [])]
        env = self.env | {"COPPICE_TOKEN": self.tokens[role]}
        return Member(self.folder, name, host, words, env)

    def of_role(self, role):
        return [worker for worker in self.workers if worker.name.startswith(role)]

    def command(self, *argv):
        done = subprocess.run(argv, cwd=self.folder, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

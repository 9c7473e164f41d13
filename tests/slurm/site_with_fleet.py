"""A daemon behind TLS and tokens, its fleets, and a problem whose tasks end when they are told."""

import re

import certificates
from harness import VERIFIER, processes_with, program
from stranger import Api

# It waits for the file that is named after its candidate, and says on which node it ran.
GATED = f"""\
{VERIFIER}
import time
while not {{"all", str(int(found["x"]))}} & set(os.listdir(sys.argv[2])):
    time.sleep(0.1)
with open(os.environ["COPPICE_RESULT"], "w") as file:
    json.dump({{"score": found["x"], "feedback": os.environ["SLURMD_NODENAME"]}}, file)
"""


class Site:
    def __init__(self, coppice, slurm):
        self.coppice, self.slurm = coppice, slurm
        self.gate = coppice.folder / "gate"
        self.gate.mkdir()
        coppice.env |= slurm.env
        tls = certificates.make(coppice.folder / "tls")
        self.secret = coppice(
            "token", "create", "fleet", "--role=worker", "--db=d.db"
        ).stdout.strip()
        coppice.write("fleet.token", self.secret)
        # The test is the owner, by the socket. The fleets come over TCP.
        socket = coppice.env["COPPICE_SERVER"] = f"unix:{coppice.folder}/socket"
        listen = ["--listen=127.0.0.1:7411", f"--listen={socket}"]
        secure = [f"--tls-cert={tls.cert}", f"--tls-key={tls.key}"]
        coppice.start("serve", "--db=d.db", *listen, *secure).said("serving d.db")
        self.api = Api(socket)
        self.access = ["--server=127.0.0.1:7411", "--token-file=fleet.token", "--tls-ca=tls/ca.pem"]

    def stage(self, **more):
        command = ["python3", "verify.py", "{candidate}", str(self.gate)]
        return {"command": command, "paths": [str(self.gate)], "env": ["SLURMD_NODENAME"], **more}

    def submit(self, **settings):
        """Its seed is x = 1. By default no worker generates, so the test sets the queue's depth."""
        usual = {"name": "p", "stages": [self.stage()], "generators": [{"worker": "nobody"}]}
        self.coppice.problem(files={"verify.py": GATED}, **usual | settings)
        self.coppice("submit", "p")

    def add(self, *numbers):
        for x in numbers:
            self.api.SubmitCandidate(problem="p", content=program(x))

    def release(self, *names):
        for name in names:
            (self.gate / str(name)).touch()

    def fleet_words(self, *words, role="verify"):
        usual = [
            f"--role={role}",
            "--allow=paths,env",
            "--every=1s",
            "--idle-exit=3s",
            "--logs=logs",
        ]
        return ["fleet", "slurm", *self.access, *usual, *words]

    def fleet(self, *words, role="verify"):
        return self.coppice.start(*self.fleet_words(*words, role=role))

    def workers(self, states="PENDING,RUNNING,COMPLETING"):
        return [job for job in self.slurm.jobs(states) if job.name.startswith("coppice-")]

    def await_workers(self, running, pending=0):
        wanted = ["PENDING"] * pending + ["RUNNING"] * running
        self.slurm.wait(lambda: sorted(job.state for job in self.workers()) == wanted)
        return self.workers()

    def await_verifiers(self, count):
        """Until so many are inside their sandboxes."""
        script = "python3\0verify.py\0"

        def running():
            return sum(self._is_python(pid) for pid in processes_with(script))

        self.slurm.wait(lambda: running() == count)

    @staticmethod
    def _is_python(pid):
        try:
            with open(f"/proc/{pid}/comm") as file:
                return file.read().startswith("python")
        except OSError:
            return False

    def worker_said(self, pattern):
        logs = self.coppice.folder / "logs"
        return any(re.search(pattern, log.read_text()) for log in logs.glob("*"))

    def summary(self):
        return self.api.GetSummary(problem="p").summary

    def failed_attempts(self):
        events = (item.event for item in self.api.StreamEvents(problem="p"))
        return [event.attempt_failed for event in events if event.HasField("attempt_failed")]

    def settled(self):
        """For each candidate in the end: its score, and the node of each of its verdicts."""
        self.slurm.wait(
            lambda: all(each["status"] != "pending" for each in self.coppice.export("p"))
        )
        found = {}
        for each in self.api.ListCandidates(problem="p").candidates:
            assert not each.HasField("failure"), each
            verdicts = self.api.GetCandidate(problem="p", id=each.id).verdicts
            found[each.score] = [verdict.feedback for verdict in verdicts]
        return found

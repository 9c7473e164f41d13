"""Stores a database that uses every feature, and what its daemon answers, for later ones to open.

usage: make.py, from the checkout with build-tools/bin/python. Run it once for each new format.
"""

import base64
import contextlib
import gzip
import json
import sqlite3
import sys
import tempfile
import uuid
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "end_to_end"))

from harness import Workplace, program  # noqa: E402
from stored_format import OWNER_SECRET, READER_SECRET, answer_of, questions  # noqa: E402
from stranger import Api  # noqa: E402

MODEL = {"name": "m", "input_price": 1, "output_price": 2, "max_tokens": 100}
USAGE = {"input_tokens": 100, "output_tokens": 10, "cost_usd": 0.001, "cached_tokens": 5}
FIELD = {"name": "clarity", "question": "Is it clear?", "levels": ["no", "partly", "yes"]}
RUBRIC = {"model": MODEL, "dimensions": [{"name": "style", "fields": [FIELD]}]}
JUDGE = {"model": MODEL}
PATCH = "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x = 1\n+x = {}\n"


class Staff:
    """Workers of every role, who answer by the number in a candidate."""

    def __init__(self, api):
        self.api, self.made, self.mended = api, 1, False
        self.ids = {
            role: {"name": role, "instance": "1"} for role in ("GENERATE", "VERIFY", "JUDGE")
        }
        names = ["mine", "builtin:model", "builtin:command"]
        for role, worker in self.ids.items():
            offer = {"role": f"ROLE_{role}", "names": names}
            api.RegisterWorker(worker=worker, offer=offer, lease_ttl="2592000s")

    def acquire(self, role):
        # A generator rests after its fault.
        wait = "30s" if role == "GENERATE" and self.made == 4 else "0s"
        poll = {"worker": self.ids[role], "request_id": str(uuid.uuid4()), "wait": wait}
        return self.api.AcquireTask(**poll).lease

    def work(self):
        while leases := [lease for role in self.ids if (lease := self.acquire(role)).token]:
            for lease in leases:
                self.answer(lease)

    def answer(self, lease):
        result = getattr(self, lease.WhichOneof("task"))(getattr(lease, lease.WhichOneof("task")))
        self.api.ReportResult(lease_token=lease.token, usage=USAGE, **result)

    def brief(self, brief):
        x = self.made = self.made + 1
        if x == 4:
            return {"fault": {"kind": "FAULT_KIND_REJECTED", "message": "the prompt is too long"}}
        if x == 5:
            return {"proposal": {"failure": {"kind": "FAILURE_KIND_NO_EDIT", "message": "none"}}}
        content = program("2  # again") if x == 6 else program(x)
        prompt = [{"role": "user", "segments": [{"text": "Raise x."}]}]
        prompt[0]["segments"] += [{"candidate_id": parent.id} for parent in brief.parents]
        proposal = {
            "content": PATCH.format(x) if brief.HasField("workshop") else content,
            "approach": f"way {x % 3}",
            "idea": f"try {x}, größer",
            "transcript": {"prompt": prompt, "reply": "Done.", "steps": [{"tool": "read"}]},
        }
        return {"proposal": proposal}

    def verification(self, task):
        if task.stage.HasField("rubric"):
            return {"verdict": {"reviews": [{"ratings": [{"field": "clarity", "level": 3}]}]}}
        if task.stage.HasField("regression"):
            baseline = {"passing": ["a", "b"], "runs": 2, "clean_runs": 2}
            return {"verdict": {"baseline": baseline, "metrics": {"broken": 0, "score": 1}}}
        x = float(task.content.split("x = ")[1].split()[0])
        if x in (3, 10) and not self.mended:
            signal = {"message": "overflow in größe", "failing_tests": [f"test_{x:.0f}"]}
            return {"verdict": {"failure": {"message": "overflow", "signal": signal}}}
        if x == 16 and task.stage.holdout:
            return {"verdict": {"failure": {"message": "it has learnt the visible cases"}}}
        verdict = {
            "metrics": {"score": x, "bytes": len(task.content)},
            "cases": {"small": x, "large": -x},
            "feedback": "Go on.",
            "partial": x == 7,
            "equivalence_key": "eight" if x in (8, 9) else str(x),
            "ruled_out": ["x is odd"] if x == 2 else [],
            "logs": {"out": "ran\n"},
            "artifacts": [{"name": "plot.bin", "content": base64.b64encode(b"\0\xff").decode()}],
        }
        return {"verdict": verdict}

    def comparison(self, task):
        best = max(candidate.id for candidate in task.candidates)
        return {"choice": {"candidate_id": best, "reason": "it is later", "criticism": "too low"}}

    def condensation(self, _):
        return {"advice": "Take larger steps."}

    def narrowing(self, _):
        return {"excused": {"names": ["b"]}}


def submit(api, name, **settings):
    usual = {"name": name, "statement": "Raise x.", "candidate": {"seeds": ["seed.py"]}}
    usual |= {"stages": [{"worker": "mine"}], "generators": [{"worker": "mine"}]}
    request = {"problem": usual | {"search": {"seed": 1}} | settings}
    request["inline_files"] = {"seed.py": program(1), "a.py": "x = 1\n", "secret.txt": name}
    api.SubmitProblem(**request)
    return request


def decide(api, problem, kind, **details):
    decision = {"kind": f"DECISION_KIND_{kind}", "who": "owner", "why": "a reason", **details}
    api.Decide(problem=problem, decision=decision)


def sign_off(api, kind):
    latest = api.ListSelections(problem="programs").selections[-1]
    decide(api, "programs", kind, selection_id=latest.id)


def programs(api, staff):
    request = submit(
        api,
        "programs",
        stages=[
            {"name": "review", "rubric": RUBRIC},
            {"name": "score", "worker": "mine"},
            {"name": "unseen", "worker": "mine", "holdout": True, "private": ["secret.txt"]},
        ],
        approaches={"patience": 3},
        memory={"namespace": "shared", "advice": {"model": MODEL, "every": 4}},
        selection={
            "by": [
                {"confirm": {}},
                {"consensus": {}},
                {"vote": {"judge": JUDGE}},
                {"tournament": {"judge": JUDGE}},
            ],
            "finalists": 3,
            "sign_off": True,
        },
        budget={"candidates": 14, "cost_usd": 100},
    )
    staff.work()
    staff.mended = True
    api.SubmitProblem(**request, reverify=True)
    staff.work()
    sign_off(api, "REJECT")
    for kind, details in [
        ("PIN", {"candidate_id": 1}),
        ("PIN", {"candidate_id": 2}),
        ("UNPIN", {"candidate_id": 1}),
        ("OVERRULE", {"candidate_id": 5}),
        ("VETO", {"candidate_id": 3}),
        ("ADD", {"content": program(2.5), "parent_ids": [2]}),
        ("NOTE", {"note": "Keep x whole."}),
        ("BAN", {"approach": "way 0"}),
        ("UNBAN", {"approach": "way 0"}),
        ("BAN", {"approach": "guessing"}),
    ]:
        decide(api, "programs", kind, **details)
        staff.work()
    sign_off(api, "APPROVE")
    decide(api, "programs", "FORK", candidate_id=2, fork_name="fork")
    api.CancelProblem(problem="fork")


def others(api, staff):
    submit(
        api,
        "hypotheses",
        candidate={"kind": "CANDIDATE_KIND_TEXT"},
        stages=[
            {"tournament": {"judge": JUDGE, "meta_review_every": 2}},
            {"name": "experiment", "worker": "mine", "round": {"size": 3, "top": 2}},
        ],
        selection={"by": [{"human": {}}]},
        budget={"candidates": 4},
    )
    staff.work()
    choice = api.ListTasks(problem="hypotheses").tasks[0].candidate_ids[0]
    decide(api, "hypotheses", "CHOOSE", candidate_id=choice)

    tests = {"command": {"shell": "pytest"}, "regression": {"narrow": True, "model": MODEL}}
    patch = {"kind": "CANDIDATE_KIND_PATCH"}
    submit(api, "patches", candidate=patch, stages=[tests], budget={"candidates": 2})
    submit(api, "deleted", budget={"candidates": 2})
    staff.work()
    api.DeleteProblem(problem="deleted")

    submit(api, "manual", stages=[{"manual": {"instructions": "Weigh it."}}], generators=[])
    api.PauseProblem(problem="manual")


def unfinished(api, staff):
    """Returns a lease that is still live."""
    submit(api, "unfinished", generators=[{"model": MODEL}], budget={"cost_usd": 10})
    for role in ("VERIFY", "GENERATE", "VERIFY"):
        staff.answer(staff.acquire(role))
    api.ReleaseTask(lease_token=staff.acquire("GENERATE").token, maybe_billed=True)
    live = staff.acquire("GENERATE").token
    api.PauseProblem(problem="unfinished", request_id="pause-once")
    return live


def main(coppice):
    coppice.serve()
    owner = {"name": "owner", "role": "ACCESS_ROLE_OWNER"}
    Api(coppice.address).CreateToken(token=owner, secret=OWNER_SECRET)
    api = Api(coppice.address, OWNER_SECRET)
    reader = {"name": "reader", "role": "ACCESS_ROLE_READER", "namespaces": ["shared"]}
    api.CreateToken(token=reader, secret=READER_SECRET)
    api.CreateToken(token={"name": "revoked", "role": "ACCESS_ROLE_WORKER"})
    api.RevokeToken(name="revoked")
    staff = Staff(api)
    programs(api, staff)
    others(api, staff)
    live_lease = unfinished(api, staff)

    answers = [[name, fields, answer_of(api, name, fields)] for name, fields in questions(api)]
    database = coppice.folder / "copy.db"
    database.write_bytes(b"".join(chunk.data for chunk in api.Backup()))
    with contextlib.closing(sqlite3.connect(database)) as connection:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
    record = json.dumps({"live_lease": live_lease, "answers": answers}).encode()
    for suffix, content in (("db", database.read_bytes()), ("json", record)):
        # Never over that of a released format.
        with open(HERE / f"{version}.{suffix}.gz", "xb") as file:
            file.write(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, contextlib.closing(Workplace(Path(name))) as place:
        main(place)

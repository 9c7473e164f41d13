"""Holds the database against what was seen from outside. Each check yields a line for a defect."""

from collections import Counter
from itertools import pairwise

import levels
from recorded import LAPSED

USAGE = ("input_tokens", "output_tokens", "cost_usd")


def total(usages):
    """In whole tokens and millionths of a dollar, so that sums can be compared exactly."""
    usages = list(usages)
    read, written, cost = (sum(usage.get(key, 0) for usage in usages) for key in USAGE)
    return read, written, round(cost * 1e6)


def as_dict(usage):
    return {key: getattr(usage, key) for key in USAGE}


def unrecorded_bills(evidence, recorded):
    made = {candidate["x"] for candidate in recorded.problems["model"].candidates.values()}
    return [bill for bill in evidence["bills"] if bill["x"] not in made]


def is_set_aside(candidate):
    return candidate.get("failure", {}).get("kind") == "set_aside"


def candidates(evidence, recorded):
    for name, problem in recorded.problems.items():
        if list(problem.candidates) != list(range(1, len(problem.candidates) + 1)):
            yield f"{name}: the ids have a gap"
        for x, times in Counter(each["x"] for each in problem.candidates.values()).items():
            if times > 1:
                yield f"{name}: x = {x} is recorded {times} times"
        counts = problem.summary.counts
        if 1 + counts.generated + counts.submitted != len(problem.candidates):
            yield f"{name}: the summary does not count its {len(problem.candidates)} candidates"
    kept = recorded.problems["outside"].candidates
    for sent in evidence["acknowledged"]:
        if kept.get(sent["id"], {}).get("x") != sent["x"]:
            yield f"outside: x = {sent['x']} was acknowledged as #{sent['id']}, and is lost"


def paid_answers(evidence, recorded):
    """Only the answer that a worker held in memory alone when it was killed may be lost."""
    latest = {bill["life"]: bill["x"] for bill in evidence["bills"]}
    lives = {life["name"]: life for each in evidence["lives"].values() for life in each}
    for bill in unrecorded_bills(evidence, recorded):
        x, life = bill["x"], lives[bill["life"]]
        if not life["killed"] or x != latest[life["name"]] or x in life["on_disk"]:
            yield f"x = {x} was paid for by {life['name']}, and is lost"


def verdicts(evidence, recorded):
    for name, problem in recorded.problems.items():
        for id, candidate in problem.candidates.items():
            scores = [verdict.metrics["score"] for verdict in problem.verdicts.get(id, [])]
            if is_set_aside(candidate) and len(scores) <= 1:
                continue
            if scores != [candidate["x"]] or candidate.get("score") != candidate["x"]:
                yield f"{name}: #{id} is {candidate['status']} with the verdicts {scores}"
    kept = recorded.problems["outside"].verdicts
    for sent in evidence["verdicts"]:
        if sent["feedback"] not in (verdict.feedback for verdict in kept.get(sent["id"], [])):
            yield f"outside: a verdict on #{sent['id']} was acknowledged, and is lost"


def spend(evidence, recorded):
    lost = unrecorded_bills(evidence, recorded)
    owed = {
        "model": total(bill for bill in evidence["bills"] if bill not in lost),
        "outside": total({sent["x"]: sent for sent in evidence["acknowledged"]}.values()),
    }
    for name, problem in recorded.problems.items():
        accounts = {
            "summary": [as_dict(problem.summary.spent)],
            "ledger": [dict(zip(USAGE, row, strict=True)) for row in problem.ledger],
            "candidates": [each.get("usage", {}) for each in problem.candidates.values()],
        }
        for account, usages in accounts.items():
            if total(usages) != owed[name]:
                yield f"{name}: {total(usages)} in the {account}, but {owed[name]} was billed"
    unaccounted = total([as_dict(recorded.problems["model"].summary.unaccounted)])
    if any(held < billed for held, billed in zip(unaccounted, total(lost), strict=True)):
        yield f"model: {unaccounted} is unaccounted, but lost calls were billed {total(lost)}"
    # A reserve is far above a bill, so the sum alone would hide a call that has none.
    reserves = sum(
        lease.unaccounted and lease.state == LAPSED for lease in recorded.problems["model"].leases
    )
    if reserves < len(lost):
        yield f"model: {len(lost)} calls were lost, but {reserves} reserves are kept"


def events(evidence, recorded):
    followed, replayed = evidence["followed"], evidence["replayed"]
    for (before, _), (cursor, _) in pairwise([(0, ""), *followed]):
        if cursor != before + 1:
            yield f"the stream went from {before} to {cursor}"
    if followed != replayed:
        yield f"the {len(followed)} events followed are not the {len(replayed)} of a replay"
    for name, problem in recorded.problems.items():
        for kind in ("candidate_added", "candidate_settled"):
            ids = Counter(getattr(e, kind).candidate_id for e in problem.events if e.HasField(kind))
            for id in sorted(ids.keys() | problem.candidates.keys()):
                if ids[id] != 1 or id not in problem.candidates:
                    yield f"{name}: #{id} has {ids[id]} events {kind}"


def refusals(evidence, _):
    return evidence["refusals"]


def coppice_check(_, recorded):
    if (done := recorded.check).returncode != 0:
        yield f"it exited with {done.returncode}: {done.stdout}{done.stderr}"


def cuts(evidence, _):
    """Otherwise the soak would pass on a network that was never cut."""
    for cut in evidence["cuts"]:
        if cut["ttls"] > 1 and cut["alone"] and not cut["dropped"]:
            yield f"the cut of {cut['host']} dropped no packet"


CHECKS = [candidates, paid_answers, verdicts, spend, events, refusals, coppice_check, cuts]


def defects(evidence, recorded):
    found = {check.__name__: list(check(evidence, recorded)) for check in CHECKS}
    return found | {check.__name__: list(check(evidence)) for check in levels.CHECKS}

import dataclasses
import json
import sys

import coppice
import numpy
import pytest
from coppice import messages
from support import BINARY, settled, submit

RESULTS = [
    {"score": 1, "time": 2.5, "flag": True, "word": "a", "nan": float("nan")},
    {"score": 2, "feedback": ["a", {"b": 1}], "suggestion": "Go on.", "approach": "greedy"},
    {"score": 3, "cases": [1, 0.5, True, "x"], "ruled_out": ["It is not parity."]},
    {"score": 4, "cases": {"a": 1}, "equivalence_key": [1, {"b": 2, "a": 1}], "approach": False},
    {"score": 5, "partial": True},
    {"score": float("inf")},
    {"other": 1},
    {"score": 6, "valid": 0},
    {"valid": "false", "details": "Too long.", "failing_tests": 3, "distance": 2},
    {"valid": False, "feedback": "No.", "expected": [1], "actual": "2", "failing_tests": ["t"]},
]


def test_a_dict_means_what_the_result_file_does(client, daemon, processes):
    processes.start(BINARY, "worker", "--role=verify", f"--server={daemon.address}", "--state=w")
    usual = {"seeds": [], "candidate": {"kind": "text"}}
    by_file = submit(client, "a", stages={"command": 'cp {candidate} "$COPPICE_RESULT"'}, **usual)
    by_function = submit(client, "b", stages={"worker": "parse"}, **usual)

    def verdict(search, result):
        id = settled(search, search.owner().add(json.dumps(result)).candidate_id).id
        incidental = dict.fromkeys(["duration", "worker", "create_time", "seed", "logs"])
        return dataclasses.replace(search.show(id).verdicts[0], **incidental)

    with coppice.verifier(name="parse")(json.loads).start(client):
        for result in RESULTS:
            assert verdict(by_function, result) == verdict(by_file, result)


def test_other_answers_and_exceptions(client):
    def fail():
        raise KeyError("no such bin")

    artifact = messages.Artifact(name="plot", content=b"\xff")
    answers = {
        "float32": lambda: numpy.float32(0.5),
        "arrays": lambda: {"loss": numpy.int64(3), "cases": numpy.arange(2)},
        "true": lambda: True,
        "verdict": lambda: messages.Verdict(metrics={"loss": 2}, artifacts=[artifact]),
        "numpy false": lambda: {"loss": 1, "valid": numpy.bool_(False), "feedback": "\ud800"},
        "false": lambda: False,
        "none": lambda: None,
        "nan": lambda: numpy.nan,
        "huge": lambda: {f"metric {i}": i for i in range(30_000)},
        "exit": sys.exit,
        "raise": fail,
    }

    @coppice.verifier
    async def number(content):
        return answers[content]()

    search = submit(client, seeds=[], objective={"metric": "loss"}, candidate={"kind": "text"})
    with number.start(client):
        found = [settled(search, search.owner().add(name).candidate_id) for name in answers]
    assert [each.failure.kind if each.failure else each.score for each in found] == [
        *(0.5, 3, 1, 2),
        *["invalid"] * 2,
        *["bad_result"] * 3,
        *["crash"] * 2,
    ]
    assert found[1].cases == {"0": 0, "1": 1}
    assert search.show(4).artifacts[0].content == b"\xff"
    signal = found[-1].failure.signal
    assert (signal.kind, signal.frames[-1].function) == ("KeyError", "fail")


def test_a_fault_is_not_held_against_the_candidate(client):
    outcomes = [coppice.Fault("busy"), coppice.Fault("no licence", "fatal")]

    @coppice.verifier
    def number(content):
        if outcomes:
            raise outcomes.pop(0)
        return 7

    search = submit(client, candidates=0)
    with number.start(client):
        summary = search.wait()
        assert summary.pause_reason == "fault"
        assert "no licence" in summary.state_message
        assert search.candidate(1).status == "pending"
        search.resume()
        assert search.wait().best.score == 7
    assert number("still a function") == 7


def test_a_function_that_cannot_be_called_is_refused():
    with pytest.raises(TypeError, match="one argument"):
        coppice.verifier(lambda content, other: 1)

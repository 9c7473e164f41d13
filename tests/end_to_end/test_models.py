"""The model generator, against a scripted server."""

import pytest
from harness import SEED, program
from scripted_model import completion, fenced, refusal


def edit(old, new):
    return f"<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"


def test_every_answer_is_one_candidate_with_a_name_for_its_fate(coppice, model):
    coppice.problem(SEED + "y = 0\n")
    model.play(
        "I would rather not.",
        edit("x = 99", "x = 2"),
        edit("y = 0", "y = 1"),
        completion(edit("x = 1.0", "x = 2"), finish="length"),
        fenced(SEED + "y = 0\n"),
        edit("x = 1.0", "x=1.0  # the same"),
        "<think>" + edit("x = 1.0", "x = 50") + "</think>" + edit("x = 1.0", "x = 3"),
    )
    summary = coppice.run("--model", "m", "--candidates", 7, "--workers", 1)
    fates = [c.get("failure", {}).get("kind", c["status"]) for c in coppice.export()[1:]]
    assert fates == [
        *("no_edit", "search_not_found", "outside_block", "truncated", "unchanged"),
        *("duplicate", "passed"),
    ]
    assert (len(model.requests), summary["spent"]["input_tokens"]) == (7, 700)
    assert coppice.read("out/best.py") == program(3) + "y = 0\n"


def test_the_prompt_shows_what_it_should_and_is_stored_without_the_key(coppice, model):
    key = coppice.env["OPENAI_API_KEY"] = "sk-0123456789abcdef"
    coppice.problem(
        "result = {'score': 1, 'speed': 7, 'feedback': 'try harder'}\n",
        files={"notes.md": "a listed note", "other.md": "an unlisted note"},
        candidate={"seeds": ["seed.py"], "context": ["notes.md"], "max_size": "300B"},
    )
    model.play(fenced("x = 2 # " + "long " * 100 + "\n"))
    coppice.run("--model", "m", "--candidates", 1)
    prompt = model.prompt(0)
    for part in ("Raise x.", "speed = 7", "try harder", "a listed note", "300 bytes"):
        assert part in prompt
    assert "unlisted" not in prompt
    assert model.keys == [f"Bearer {key}"]
    assert model.requests[0].keys() == {"model", "messages", "stream", "stream_options"}
    assert coppice.export()[1]["failure"]["kind"] == "too_large"
    shown = coppice("show", 2, "--prompt", "--db", "out").stdout
    assert model.requests[0]["messages"][-1]["content"] in shown and key not in shown


def test_a_transient_error_is_tried_again_and_is_no_candidate(coppice, model):
    coppice.problem()
    model.play(refusal(503, message="busy"), refusal(429, {"Retry-After": "1"}, message="slow"))
    summary = coppice.run("--model", "m", "--candidates", 1)
    assert (len(model.requests), summary["counts"]["passed"]) == (3, 1)


@pytest.mark.parametrize(
    ("answer", "calls", "said"),
    [
        (refusal(404, message="no such model"), 2, "HTTP 404: no such model"),
        (refusal(401, message="bad key sk-0123456789abcdef"), 1, "HTTP 401: bad key [key]"),
        (refusal(429, message="pay up", code="insufficient_quota"), 1, "pay up"),
        (refusal(400, message="unsupported", param="temperature"), 1, "field `temperature`"),
        ((200, {}, {"hello": "world"}), 2, "no answer of a model"),
    ],
)
def test_an_endpoint_that_refuses_pauses_the_search(coppice, model, answer, calls, said):
    coppice.env["OPENAI_API_KEY"] = "sk-0123456789abcdef"
    coppice.problem(stop={"faults": 2})
    model.script = lambda _: answer
    words = ("--model", "m", "--candidates", 2, "--workers", 1)
    error = coppice("run", "p", "--out", "out", *words, status=3).stderr
    assert said in error and model.url in error and len(model.requests) == calls

    model.script = model.improve
    assert coppice.run(*words)["counts"]["passed"] == 2


def test_an_endpoint_that_is_down_is_named(coppice):
    coppice.problem(stop={"faults": 2})
    assert "127.0.0.1:1/v1" in coppice("run", "p", "--model", "m", status=3).stderr


def test_an_endpoint_that_never_answers_pauses_the_search(coppice, model):
    coppice.problem(generators=[{"model": "m", "timeout": "300ms"}], stop={"faults": 2})
    model.script = model.hang
    assert model.url in coppice("run", "p", status=3).stderr


def test_a_time_budget_holds_while_calls_hang(coppice, model):
    coppice.problem(budget={"time": "4s"})
    model.script = model.hang
    summary = coppice.run("--model", "m")
    assert (summary["stop_reason"], summary["counts"]["generated"]) == ("budget", 0)


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (completion("", "length"), "Raise the model's `max_tokens`"),
        (completion("", "content_filter"), "content filter"),
        (refusal(400, message="Output blocked by content filtering policy"), "Reword"),
    ],
)
def test_answer_after_answer_that_is_unusable_pauses_the_search(coppice, model, answer, said):
    coppice.problem()
    model.script = lambda n: model.improve(n) if n % 3 == 0 and n < 7 else answer
    words = ("--model", "m", "--candidates", 40, "--workers", 1)
    assert said in coppice("run", "p", "--out", "out", *words, status=3).stderr
    assert len(model.requests) == 11
    model.script = model.improve
    assert coppice.run(*words)["state"] == "finished"


def test_a_judge_whose_provider_refuses_every_review_pauses_the_search(coppice, model):
    field = {"name": "merit", "levels": ["bad", "good"]}
    rubric = {"model": "m", "dimensions": [{"name": "quality", "fields": [field]}]}
    coppice.problem(generators=["mutate"], stages=[{"rubric": rubric}])
    model.script = lambda _: refusal(400, code="content_filter", message="Filtered.")
    assert "refused 5 times" in coppice("run", "p", "--workers", 1, status=3).stderr

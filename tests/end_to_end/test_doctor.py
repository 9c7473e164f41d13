"""`coppice doctor`, before a search and after one."""

from harness import ROOT, STAGE, program
from scripted_model import fenced, refusal


def checks(coppice, *words, status=0):
    found = coppice.json("doctor", "p", *words, status=status)["checks"]
    return {check["name"]: check["result"] for check in found}


def test_a_sound_problem_is_fit(coppice, model):
    coppice.problem()
    assert set(checks(coppice, "--model", "gpt-6-luna").values()) == {"ok"}
    said = coppice("doctor", "p", "--model", "gpt-5-mini", "--offline").stdout
    assert "shut down on 2026-12-11" in said
    assert checks(coppice, "--model", "m", "--offline")["model"] == "skipped"
    assert len(model.requests) == 1


def test_a_verifier_that_passes_anything_is_unfit(coppice):
    coppice.problem(stages=[{"command": """echo '{"score": 1}' >$COPPICE_RESULT"""}])
    found = checks(coppice, status=1)
    assert (found["empty"], found["broken"]) == ("failed", "failed")


def test_a_holdout_that_cannot_run_is_found_before_the_search(coppice):
    coppice.problem(stages=[STAGE, {"command": "python3 -c 'import absent'", "holdout": True}])
    assert checks(coppice, status=1)["holdout"] == "failed"


def test_offline_a_rubric_needs_no_model(coppice):
    assert "It is fit" in coppice("doctor", ROOT / "examples/spec_loop", "--offline").stdout


def test_noise_and_vague_messages_are_warned_of(coppice):
    noisy = 'echo "{\\"score\\": $COPPICE_SEED}"'
    vague = """echo '{"valid": false, "feedback": "wrong"}'"""
    command = f"(grep -q 'x =' {{candidate}} && {noisy} || {vague}) >$COPPICE_RESULT"
    coppice.problem(stages=[{"command": command}])
    found = checks(coppice)
    assert (found["noise"], found["messages"]) == ("warning", "warning")


def test_a_dead_key_does_not_hide_the_rest(coppice, model):
    coppice.problem()
    model.script = lambda _: refusal(401, message="bad key")
    found = checks(coppice, "--model", "m", status=3)
    assert (found["model"], found["seed"]) == ("failed", "ok")


def test_on_a_run_it_tells_how_well_failures_steered(coppice, model):
    coppice.problem()
    model.play(*(fenced(program(x)) for x in ("1 / 0", 2, "y", 3)))
    coppice.run("--model", "m", "--policy", "refine", "--candidates", 4)
    (crash,) = coppice.json("doctor", "out")["signals"]
    assert (crash["bits"], crash["mend_chance"], crash["tokens_per_mend"]) == (1, 1, 110)
    assert "100%" in coppice("doctor", "out").stdout

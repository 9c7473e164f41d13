"""The examples, run as their READMEs say."""

import json
import re

import pytest
from harness import ROOT
from scripted_model import fenced, prefer, shown, tool
from spreadsheet import submit, take

EXAMPLES = ROOT / "examples"


def verify(coppice, example, content, status=0):
    file = coppice.write("tried.py", content)
    return coppice.json("verify", EXAMPLES / example, file, status=status)


@pytest.mark.parametrize("example", ["bin_packing", "circle_packing", "cap_set", "cosmic_string"])
def test_an_example_searches_with_no_model(coppice, example):
    summary = coppice.json("run", EXAMPLES / example, "--out", "out", "--candidates", 3)
    assert summary["counts"]["generated"] == 3
    assert coppice.export()[0]["status"] == "passed"


def test_a_constant_priority_builds_the_cap_of_256_and_another_constant_is_its_duplicate(
    coppice, model
):
    seed = (EXAMPLES / "cap_set/seed.py").read_text()
    head = seed[: seed.index("\n", seed.index("EVOLVE-BLOCK-START")) + 1]
    tail = seed[seed.rindex("\n", 0, seed.index("EVOLVE-BLOCK-END")) :]
    model.play(*(fenced(f"{head}def priority(vector, n):\n    return {c}{tail}") for c in (0, 7)))
    words = ("--out", "out", "--model", "m", "--candidates", 2, "--workers", 1)
    coppice("run", EXAMPLES / "cap_set", *words)
    _, first, second = coppice.export()
    assert first["score"] == 256
    assert (second["status"], second["duplicate_of"]) == ("duplicate", 2)


def test_cosmic_string_tells_of_instability_and_of_a_crash(coppice):
    seed = verify(coppice, "cosmic_string", (EXAMPLES / "cosmic_string/seed.py").read_text())
    assert (seed["score"], seed["approach"]) == (0, "Taylor series")
    assert "unstable" in seed["feedback"]
    crash = verify(coppice, "cosmic_string", "def integral(n, alpha):\n    return 1 / (n - 7)\n", 1)
    assert "ZeroDivisionError" in crash["failure"]["message"]


def test_cosmic_string_reads_the_method_and_bans_quadrature(coppice):
    code = "def integral(n, alpha):\n    return 1.0\n"
    assert verify(coppice, "cosmic_string", code)["approach"] == ""
    titled = '"""Title\n\nMethod: Legendre (no direct quadrature)\n\nExpand it."""\n' + code
    assert verify(coppice, "cosmic_string", titled)["approach"] == "Legendre"
    content = '"""Method: Lebedev grid\n\nSum it."""\ndef integral(n, alpha):\n    return 1.0\n'
    assert verify(coppice, "cosmic_string", content, 1)["failure"]["kind"] == "banned_approach"


def test_config_repair_converges_on_precise_failures_and_diverges_on_vague_ones(coppice):
    precise = coppice.json("run", EXAMPLES / "config_repair")
    assert (precise["stop_reason"], precise["counts"]["generated"]) == ("target", 3)
    lessons = coppice.json("memory", "--db", "coppice-out/config-repair")["lessons"]
    assert [lesson["mend"]["candidate_id"] for lesson in lessons] == [2, 3, 4]
    assert "certs/current.pem" in lessons[1]["mend"]["change"]
    vague = coppice.json("run", EXAMPLES / "config_repair/vague.yaml", status=1)
    assert (vague["stop_reason"], vague["counts"]["generated"]) == ("diverged", 8)


PAGES = """\
def pages(text, last):
    found = {}
    for item in text.replace(" ", "").split(",") if text.strip() else ["1-"]:
        start, hyphen, end = item.partition("-")
        a = int(start or (1 if end else 0))
        b = int(end or last) if hyphen else a
        if not (1 <= a <= last and 1 <= b <= last):
            raise ValueError
        found |= dict.fromkeys(range(a, b + 1) if a <= b else range(a, b - 1, -1))
    return list(found)
"""


@pytest.mark.parametrize(("heeds", "rule"), [(True, "stop.threshold"), (False, "stop.patience")])
def test_spec_loop_follows_the_tests_and_then_the_review(coppice, model, heeds, rule):
    def script(number):
        prompt = model.prompt(number - 1)
        if "# Rubric" in prompt:
            rating = {"level": 3 if "ValueError(item)" in prompt else 1, "comment": "quote it"}
            return json.dumps({"behaviour": 4, "refusals": rating, "clarity": 3})
        if heeds and "1 of 3: quote it" in prompt:
            return fenced(PAGES.replace("ValueError", "ValueError(item)"))
        if ("test_backwards" in prompt and "Expected: [5, 4, 3]" in prompt) or "quote it" in prompt:
            return fenced(f"{PAGES}ROUND = {number}\n")
        return fenced(PAGES.replace("b - 1, -1", "b"))

    model.script = script
    summary = coppice.json("run", EXAMPLES / "spec_loop", "--model", "m")
    assert (summary["stop_rule"], summary["counts"]["generated"]) == (rule, 3 if heeds else 6)


def test_paper_review_holds_a_note_to_its_run(coppice, model):
    note = (EXAMPLES / "paper_review/seed.md").read_text()
    code = re.search(r"    half = .*?\n```", note, re.S)[0]
    note = note.replace(
        code,
        "    axes = [rng.sample(range(n), n) for _ in range(dimensions)]\n"
        "    return [[(k + rng.random()) / n for k in cell] for cell in zip(*axes)]\n```",
    )

    def script(number):
        prompt = model.prompt(number - 1)
        if "# Rubric" in prompt:
            results = json.loads(re.search(r'name="results.json">\n(.*)', prompt)[1])
            gain = 1 + sum(value > 1.2 for value in results.values())
            return json.dumps({"gain": gain, "claims": 3, "clarity": 3})
        written = note
        for row, name in re.findall(r"needs the row `(\| (\w+) \| \S+ \|)`", prompt):
            written = re.sub(rf"\| {name} \|.*", row, written)
        assert "needs 4 backticks" in prompt
        return f"````markdown\n{written}````\n" if written == note else written

    model.script = script
    summary = coppice.json("run", EXAMPLES / "paper_review", "--model", "m", "--out", "out")
    seed, guessed, true = coppice.export()
    assert guessed["failure"]["stage"] == "numbers"
    assert seed["score"] < true["score"] == summary["best"]["score"]


def test_bug_fix_drops_a_regression_and_a_favourite_that_fails_the_holdout(coppice, model):
    def fix(each, odd):
        return (
            f"        each, odd = {each}\n        borne = dict.fromkeys(self.sharers, 0)\n"
            f"        for i, name in enumerate(self.sharers):\n            borne[name] {odd}\n"
        )

    no_refunds = fix("divmod(self.cents, len(self.sharers))", "+= each + (i < odd)")
    right = fix(
        "divmod(abs(self.cents), len(self.sharers))",
        "+= (each + (i < odd)) * (1 if self.cents > 0 else -1)",
    )
    fixes = [no_refunds, no_refunds, no_refunds.replace("+= each", "= each"), right, no_refunds]
    source = (EXAMPLES / "bug_fix/repository/tally/costs.py").read_text()
    old = source[source.index("        each =") : source.index("        return borne")]

    def script(number):
        prompt = model.prompt(number - 1)
        if shown(prompt):
            return prefer(prompt, lambda text: -len(text))
        if model.results(number - 1):
            return "Done."
        return tool("edit", path="tally/costs.py", old=old, new=fixes.pop(0))

    model.script = script
    summary = coppice.json("run", EXAMPLES / "bug_fix", "--model", "m", "--out", "out")
    counts = [summary["counts"][key] for key in ("passed", "failed", "duplicate", "vetoed")]
    assert counts == [1, 1, 2, 1]
    assert "abs(self.cents)" in coppice.read("out/best.diff")


def test_hypotheses_evolve_by_their_ratings_and_heed_the_meta_review(coppice, model):
    drafts = []

    def script(number):
        prompt = model.prompt(number - 1)
        if "# Rubric" in prompt:
            return json.dumps({"consistency": 3, "test": 2})
        if "Your turn in a debate" in prompt:
            return "It explains the pH."
        if "Write a meta-review" in prompt:
            return "Explain the meter."
        if shown(prompt):
            return prefer(prompt, lambda text: "drippers" in text, "it ignores the meter")
        assert "acid pump of bay C" in prompt and "Blossom-end rot" in prompt
        drafts.append(prompt)
        claim = "Scale blocks the drippers" if "Explain the meter." in prompt else "It is too hot"
        quoted = "Aphids were seen." if len(drafts) == 2 else "The roots are white."
        return f"# Claim\n{claim}, take {len(drafts)}.\n# Evidence\n> {quoted}\n# Test\nLook.\n"

    model.script = script
    coppice("run", EXAMPLES / "hypotheses", "--model", "m", "--out", "out", "--workers", 1)
    candidates = coppice.export()
    assert candidates[1]["failure"]["stage"] == "quotations"
    assert "too hot" in candidates[0]["content"] and "drippers" in coppice.read("out/best.md")
    assert any(each.get("parent_ids") for each in candidates)


def test_lab_loop_goes_by_what_was_measured(coppice, model):
    seed = json.loads((EXAMPLES / "lab_loop/seed.json").read_text())
    designs = []

    def wing(text):
        return json.loads(text)["wing_length"]

    def script(number):
        prompt = model.prompt(number - 1)
        if "Write a meta-review" in prompt:
            return "Mind the stiffness."
        if shown(prompt):
            return prefer(prompt, wing)
        designs.append(prompt)
        return f"```json\n{json.dumps(seed | {'wing_length': 80 + 5 * len(designs)})}\n```"

    model.script = script
    words = ("run", EXAMPLES / "lab_loop", "--model", "m", "--out", "out", "--workers", 1)
    measured = []
    for round_number in (1, 2, 3):
        coppice(*words, status=4)
        rows = take(coppice, "--db", "out")
        assert (len(designs), len(rows)) == (6 * round_number, 3)
        for row in rows:
            row |= {"seconds": 3 - wing(row["content"]) / 100, "feedback": "the wings droop"}
            measured.append(row["seconds"])
        submit(coppice, rows, "--db", "out")
    assert coppice.json(*words)["best"]["score"] == max(measured)
    assert "the wings droop" not in designs[5] and "the wings droop" in designs[6]

"""The examples, run as their READMEs say."""

import pytest
from harness import ROOT
from scripted_model import fenced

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

"""What a search leaves for colleagues: the report, and a sheet of its candidates."""

import csv
import html
import io
import re
import shlex
import shutil

import pytest
from harness import STAGE, program
from markdown_it import MarkdownIt
from scripted_model import fenced

DB = ("--db", "out")
MARKUP = "</pre></td><script>alert(1)</script> | ![x](http://127.0.0.1:1/x) *a* `b` &amp; $c$"


def scored(x, feedback=""):
    return program(f"{x}\nresult = { ({'score': x, 'feedback': feedback})!r}")


def as_html(coppice, suffix):
    coppice("report", "--out", f"made/report.{suffix}", *DB)
    text = coppice.read(f"made/report.{suffix}")
    return MarkdownIt().enable("table").render(text) if suffix == "md" else text


def words_of(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


@pytest.mark.parametrize("suffix", ["html", "md"])
def test_a_report_tells_the_whole_story(coppice, model, suffix):
    coppice.problem(
        stages=[STAGE | {"name": "open"}, STAGE | {"name": "hidden", "holdout": True}],
        generators=[{"model": {"name": "m", "input_price": 1000, "output_price": 1000}}],
        search={"policy": "refine"},
        selection={"sign_off": True},
    )
    replies = (program(5), program("1 / 0"), program(8))
    model.play(*(f"Idea: try {i}\n" + fenced(reply) for i, reply in enumerate(replies)))
    coppice.run("--candidates", 3, status=4)
    early = words_of(as_html(coppice, suffix))
    assert "Best so far #4" in early and "requires a sign-off, and has none" in early
    assert "Winner" not in early

    coppice("approve", "--who", "the owner", "--why", "I read it", *DB)
    told = words_of(as_html(coppice, suffix))
    for part in (
        "Winner #4",
        "Raise x.",
        "-x = 1.0 +x = 8",
        "#2 5 4 m",
        "It won selection 1",
        "holdout score 8",
        "stage open 3 1 1 crash",
        "ZeroDivisionError",
        "$0.33",
        "Approved by the owner",
        "I read it",
    ):
        assert part in told

    shutil.rmtree(coppice.folder / "p")
    command = shlex.split(told[told.index("coppice verify") :])
    assert coppice.json(*command[1:])["score"] == 8


@pytest.mark.parametrize("suffix", ["html", "md"])
def test_users_text_stays_text_in_a_report(coppice, model, suffix):
    coppice.problem(statement="1. " + MARKUP + "\n\n# title\n    code")
    content = scored(5, MARKUP) + f"'''\n```\n{MARKUP}\n'''\n"
    coppice.run("--candidates", 0)
    coppice("add", coppice.write("mine.py", content), "--why", MARKUP, "--who", "<b>", *DB)
    coppice.run("--candidates", 0)
    page = as_html(coppice, suffix)
    assert not re.search(r"<(script|img|a|em|b|ol)\b|<h1>title", page)
    assert words_of(page).count(MARKUP) == 5


def test_a_search_with_no_winner_has_a_report(coppice):
    coppice.problem(seed=program("1 / 0"))
    coppice.run("--candidates", 0, status=1)
    told = coppice("report", *DB).stdout
    assert "nothing has passed" in told and "ZeroDivisionError" in told
    assert (
        "neither .html nor .md"
        in coppice("report", "--out", "out/coppice.db", *DB, status=2).stderr
    )


def test_a_sheet_keeps_numbers_and_disarms_formulas(coppice, model):
    coppice.problem(search={"policy": "refine"})
    formula = '=HYPERLINK("http://127.0.0.1:1", "a,b")'
    result = {"score": -0.1 - 0.2, "=other": -1e-9, "feedback": formula}
    model.play("Idea: @SUM(A1)\n" + fenced(program(f"2\nresult = {result!r}")))
    coppice.run("--model", "m", "--candidates", 1)
    sheet = coppice("export", "--csv", *DB).stdout
    seed, child = csv.DictReader(io.StringIO(sheet.removeprefix("\ufeff")))
    assert (seed["id"], seed["metrics.=other"], seed["content"]) == ("1", "", program(1.0))
    assert (float(child["score"]), float(child["metrics.=other"])) == (-0.1 - 0.2, -1e-9)
    assert (child["feedback"], child["idea"]) == ("'" + formula, "'@SUM(A1)")

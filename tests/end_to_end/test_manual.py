"""Tasks for people."""

import pytest
from harness import program
from spreadsheet import submit, take

DB = ("--db", "out")


@pytest.fixture
def batch(coppice, model):
    """Three texts that wait for a person's score."""
    coppice.problem(candidate={"kind": "text"}, stages=[{"name": "taste", "manual": True}])
    model.play("=1+1", 'two "lines",\nand crème', "- a list")
    assert run(coppice, status=4)["awaits_person"]
    return take(coppice, "--who", "lab", *DB)


def run(coppice, status=0):
    return coppice.run("--model", "m", "--candidates", 3, "--workers", 1, status=status)


@pytest.mark.parametrize(
    ("encoding", "delimiter", "point"),
    [("utf-8", ",", "."), ("utf-8-sig", ";", ","), ("utf-8", "\t", ".")],
)
def test_a_batch_survives_a_spreadsheet(coppice, batch, encoding, delimiter, point):
    assert [row["content"] for row in batch] == ["'=1+1", 'two "lines",\nand crème', "'- a list"]
    filled = [
        row | {"score": f"{i}{point}5", "feedback": "trop salé"} for i, row in enumerate(batch)
    ]
    submit(coppice, filled[::-1], *DB, encoding=encoding, delimiter=delimiter)
    assert run(coppice)["best"]["score"] == 2.5
    first = coppice.export()[0]
    assert (first["score"], first["feedback"]) == (0.5, "trop salé")


def test_a_sheet_in_another_encoding_is_refused_by_name(coppice, batch):
    filled = [row | {"score": "1"} for row in batch]
    assert "as UTF-8" in submit(coppice, filled, *DB, encoding="cp1252", status=2).stderr
    assert coppice("task", "list", *DB).stdout.count("lab, until") == 3


def test_a_bad_row_sends_nothing_and_a_batch_may_come_back_in_parts(coppice, batch):
    batch[0]["score"], batch[1]["score"] = "3", "high"
    assert "row 3: under `score`" in submit(coppice, batch, *DB, status=2).stderr
    assert coppice("task", "list", *DB).stdout.count("lab, until") == 3
    batch[1]["score"] = ""
    submit(coppice, batch, *DB)
    run(coppice, status=4)
    coppice("task", "take", "--who", "another", *DB, status=1)
    batch[1]["valid"], batch[2]["score"] = "No", "1"
    submit(coppice, batch, *DB)
    assert (run(coppice)["counts"]["failed"], run(coppice)["best"]["score"]) == (1, 3)


def test_a_released_task_is_free_for_another(coppice, batch):
    coppice("task", "release", "--who", "lab", "--task", batch[0]["task"], *DB)
    assert [row["task"] for row in take(coppice, "--who", "another", *DB)] == [batch[0]["task"]]


def test_a_person_generates_and_judges(coppice):
    selection = {"by": {"vote": {"judge": {"manual": True}}}}
    coppice.problem(generators=["manual"], selection=selection, budget={"candidates": 1})
    coppice.run(status=4)
    (row,) = take(coppice, *DB)
    assert "Raise x." in row["content"] and "x = 1.0" in row["content"]
    submit(coppice, [row | {"answer": program(5)}], *DB)
    coppice.run(status=4)
    task = coppice.json("task", "list", *DB)
    coppice("task", "submit", "--task", task["id"], "--set", "choice=1", *DB)
    assert coppice.run()["best"]["id"] == 1
    assert coppice.export()[1]["score"] == 5


def test_a_mistyped_result_is_corrected_for_good(coppice, batch):
    submit(coppice, [row | {"score": str(i)} for i, row in enumerate(batch)], *DB)
    assert run(coppice)["best"]["id"] == 3
    coppice("overrule", 1, "--score", 18, *DB)
    assert run(coppice)["best"]["score"] == 18
    coppice("reverify", "p", *DB)
    assert run(coppice)["best"]["score"] == 18

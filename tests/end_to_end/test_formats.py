"""What a release stored opens whole, and goes on."""

import contextlib
import gzip
import json
import sqlite3

import pytest
from google.protobuf import descriptor_pool
from harness import ROOT, program
from stored_format import OWNER_SECRET, READER_SECRET, answer_of
from stranger import Api

FORMATS = ROOT / "tests/formats"
VERSIONS = sorted(int(file.name.split(".")[0]) for file in FORMATS.glob("*.db.gz"))


def unpacked(version, suffix):
    return gzip.decompress((FORMATS / f"{version}.{suffix}.gz").read_bytes())


def ask(file, query):
    with contextlib.closing(sqlite3.connect(file)) as database:
        return database.execute(query).fetchall()


def assert_holds(now, then, place):
    """A later daemon may add fields."""
    if isinstance(then, dict):
        # In format 1's answers, `spent` left out the reserves of calls that were cut off.
        if "unaccounted" in then:
            lost = {key: pytest.approx(float(each)) for key, each in then["unaccounted"].items()}
            assert {k: float(now["spent"][k]) - float(then["spent"][k]) for k in lost} == lost
            then = then | {"spent": {k: v for k, v in then["spent"].items() if k not in lost}}
        # A task has these only until its lease's deadline.
        for key in then.keys() - {"holder", "deadline"}:
            assert_holds(now.get(key), then[key], f"{place}.{key}")
    elif isinstance(then, list):
        for index, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{place}[{index}]")
    else:
        assert now == then, place


@pytest.mark.parametrize("version", VERSIONS)
def test_it_answers_as_it_did_and_its_search_goes_on(coppice, version):
    (coppice.folder / "daemon.db").write_bytes(unpacked(version, "db"))
    record = json.loads(unpacked(version, "json"))
    coppice.serve()
    api = Api(coppice.address, OWNER_SECRET)
    assert not api.CheckDatabase().defects
    for name, fields, answer in record["answers"]:
        assert_holds(answer_of(api, name, fields), answer, f"{name}({fields})")
    seen = Api(coppice.address, READER_SECRET).ListProblems().summaries
    assert [each.name for each in seen] == ["programs", "fork"]
    assert api.reason("ResumeProblem", problem="manual", request_id="pause-once") == (
        "REQUEST_ID_REUSED"
    )

    # Only a fingerprint and a sketch that are made as they were can know the seed again.
    again = {"content": program("1  # again")}
    late = api.ReportResult(lease_token=record["live_lease"], proposal=again).candidate_id
    candidate = api.GetCandidate(problem="unfinished", id=late).candidate
    assert (candidate.duplicate_of, candidate.neighbourhood.region_id) == (1, 1)

    api.ResumeProblem(problem="unfinished")
    api.SubmitCandidate(problem="unfinished", content=program(999))
    verifier = api.worker("ROLE_VERIFY")
    best = verifier.report(verifier.acquire(), verdict={"metrics": {"score": 999}})
    assert api.GetSummary(problem="unfinished").summary.best.id == best
    assert not api.CheckDatabase().defects


def test_the_present_format_has_a_fixture_that_uses_everything(coppice):
    coppice.serve()
    fresh, kept = coppice.folder / "daemon.db", coppice.folder / "kept.db"
    assert ask(fresh, "PRAGMA user_version") == [(VERSIONS[-1],)], "run tests/formats/make.py"
    kept.write_bytes(unpacked(VERSIONS[-1], "db"))
    schema = "SELECT name, sql FROM sqlite_schema ORDER BY name"
    assert ask(fresh, schema) == ask(kept, schema), "a released schema changes only by a migration"
    for (table,) in ask(kept, "SELECT name FROM sqlite_schema WHERE type = 'table'"):
        # The one is empty once a deletion is done, and the other cannot be listed.
        if table not in ("discarded", "lesson_terms"):
            assert ask(kept, f"SELECT count(*) FROM {table}") != [(0,)], table

    answers = unpacked(VERSIONS[-1], "json").decode()
    pool = descriptor_pool.Default()
    for enum in ("CandidateStatus", "DecisionKind", "LessonKind", "Origin", "ProblemState"):
        names = [value.name for value in pool.FindEnumTypeByName(f"coppice.v1.{enum}").values[1:]]
        assert [name for name in names if name not in answers] in ([], ["PROBLEM_STATE_RUNNING"])

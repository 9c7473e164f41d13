"""What tests/formats/make.py asks of a database, and what later daemons are asked again."""

from google.protobuf import json_format
from stranger import METHODS

OWNER_SECRET, READER_SECRET = (
    "owner-of-the-fixture-" + "0" * 11,
    "reader-of-the-fixture-" + "0" * 10,
)


def answer_of(api, name, fields):
    answer = getattr(api, name)(**fields)
    messages = answer if METHODS[name].server_streaming else [answer]
    return [json_format.MessageToDict(each, preserving_proto_field_name=True) for each in messages]


def questions(api):
    """Every read of what is stored. Populations are not stored, and may follow a better policy."""
    yield from [("ListTokens", {}), ("ListProblems", {}), ("StreamEvents", {})]
    for summary in api.ListProblems().summaries:
        about = {"problem": summary.name}
        for name in (
            "GetProblem",
            "ListApproaches",
            "ListSelections",
            "ListDecisions",
            "ListTasks",
        ):
            yield name, about
        yield "ListLessons", about | {"include_retired": True}
        yield "ListLessons", about | {"query": "odd"}
        yield "ListCandidates", about | {"order": "CANDIDATE_ORDER_BEST"}
        for file in api.GetProblem(**about).problem.files:
            yield "DownloadBlob", {"hash": file.hash}
        for each in api.ListCandidates(**about).candidates:
            whole = {"id": each.id, "include_transcript": True, "include_artifacts": True}
            yield "GetCandidate", about | whole
        for number in [0, *(each.id for each in api.ListSelections(**about).selections)]:
            trials = {"selection_id": number, "include_transcripts": True, "page_size": 1000}
            yield "ListTrials", about | trials

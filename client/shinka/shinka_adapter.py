"""Runs an evaluator written for ShinkaEvolve, and gives its result to Coppice.

What the evaluator prints, and all that it reports but `public`, may be private. So those go only
into artifacts, which no generator sees. It must run on Python 3.9.
"""

from __future__ import annotations

import contextlib
import importlib.util
import json
import os
import runpy
import shutil
import sys
import tempfile
import traceback
import types
from collections.abc import Iterator
from typing import Any

import shinka_stand_in

SCORE = "combined_score"
# Coppice gives these a meaning of its own.
RESERVED = ("feedback", "valid", "partial", "approach", "cases", "equivalence_key", "distance")
ROOM_FOR_ARTIFACTS = 1 << 20


@contextlib.contextmanager
def printing_into(folder: str) -> Iterator[None]:
    kept = {}
    for stream, name in ((1, "job_log.out"), (2, "job_log.err")):
        kept[stream] = os.dup(stream)
        with open(os.path.join(folder, name), "wb") as file:
            os.dup2(file.fileno(), stream)
    try:
        yield
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        for stream, usual in kept.items():
            os.dup2(usual, stream)


def keep_as_artifacts(folder: str) -> None:
    """As many as fit: the two results first, and then the smallest."""
    files = [entry for entry in os.scandir(folder) if entry.is_file(follow_symlinks=False)]
    files.sort(key=lambda e: (e.name not in ("metrics.json", "correct.json"), e.stat().st_size))
    room = ROOM_FOR_ARTIFACTS
    for entry in files[:50]:
        if 0 < entry.stat().st_size <= room:
            room -= entry.stat().st_size
            shutil.copy(entry.path, os.environ["COPPICE_ARTIFACTS"])


def read_object(path: str) -> dict[str, Any]:
    with contextlib.suppress(OSError, ValueError), open(path, "rb") as file:
        found = json.load(file)
        return found if isinstance(found, dict) else {}
    return {}


def report(results: str, text_feedback: bool) -> dict[str, object]:
    metrics = read_object(os.path.join(results, "metrics.json"))
    verdict = read_object(os.path.join(results, "correct.json"))
    public = metrics.get("public") if isinstance(metrics.get("public"), dict) else {}
    result: dict[str, object] = {}
    lines = [] if verdict else ["the evaluator wrote no correct.json"]
    lines += [str(verdict["error"])] if verdict.get("error") else []
    for name, value in (public or {}).items():
        if isinstance(value, (int, float)):
            result[f"{name}_" if name in RESERVED else name] = float(value)
        else:
            lines.append(f"{name}: {value}")
    lines += [metrics["text_feedback"]] if text_feedback and metrics.get("text_feedback") else []
    valid = bool(verdict.get("correct"))
    return {**result, SCORE: metrics.get(SCORE, 0.0), "valid": valid, "feedback": lines}


def evaluate(
    program: str, evaluator: str, flags: str = "[]", text_feedback: str = "", directory: str = "."
) -> dict[str, object]:
    """`flags` is a JSON list of further arguments for the evaluator."""
    evaluator = os.path.abspath(evaluator)
    sys.path[0] = os.path.dirname(evaluator)
    if importlib.util.find_spec("shinka") is None:
        for name in ("shinka", "shinka.core", "shinka.core.wrap_eval"):
            sys.modules[name] = types.ModuleType(name)
            vars(sys.modules[name]).update(vars(shinka_stand_in), __name__=name, __path__=[])
    results = tempfile.mkdtemp(prefix="results-")
    sys.argv[:] = [evaluator, "--program_path", program, "--results_dir", results]
    sys.argv += json.loads(flags)
    os.chdir(directory)
    try:
        with printing_into(results), contextlib.suppress(SystemExit):
            runpy.run_path(evaluator, run_name="__main__")
    except (ImportError, SyntaxError) as error:
        if program in traceback.format_exc():
            raise
        # With no score for the seed, the search stops before it has spent anything.
        return {"feedback": f"{os.path.basename(evaluator)} cannot be loaded: {error}"}
    keep_as_artifacts(results)
    return report(results, bool(text_feedback))

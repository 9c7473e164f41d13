"""Runs an evaluator written for ShinkaEvolve, and gives its result to Coppice.

What the evaluator prints, and all that it reports but `public`, may be private. So those go only
into artifacts, which no generator sees. It must run on Python 3.9.
"""

from __future__ import annotations

import contextlib
import gc
import importlib.util
import io
import json
import os
import runpy
import shutil
import sys
import tempfile
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SCORE = "combined_score"
# Coppice gives these a meaning of its own.
RESERVED = ("feedback", "valid", "partial", "approach", "cases", "equivalence_key", "distance")
ROOM_FOR_ARTIFACTS = 1 << 20
STAND_IN = Path(__file__).with_name("shinka_stand_in.py")
OS_MODULE = ("os.py", "<frozen os>")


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


def install_stand_in() -> None:
    """As files, which a spawned process can import too."""
    folder = Path(tempfile.mkdtemp(prefix="stand-in-"))
    (folder / "shinka/core").mkdir(parents=True)
    (folder / "shinka/__init__.py").touch()
    for name in ("__init__.py", "wrap_eval.py"):
        shutil.copy(STAND_IN, folder / "shinka/core" / name)
    sys.path.append(str(folder))


def run_script(path: str) -> None:
    """As Python would, down to the files that it never closed."""
    try:
        # Held, so that the collector cannot close a file's layers in the wrong order.
        _globals = runpy.run_path(path, run_name="__main__")
    finally:
        for each in gc.get_objects():
            if type(each) in (io.TextIOWrapper, io.BufferedWriter):
                with contextlib.suppress(OSError, ValueError):
                    each.flush()


def describe(error: Exception, program: str) -> str:
    """An error of the evaluator's own may quote what is private, so only its type is told."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename == program]
    if own or getattr(error, "filename", "") == program:
        lines = traceback.format_list(own) + traceback.format_exception_only(type(error), error)
        return "Traceback (most recent call last):\n" + "".join(lines)
    # These name a path, an address or a variable that the sandbox may be holding back.
    harmless = isinstance(error, OSError) or Path(frames[-1].filename).name in OS_MODULE
    return f"the evaluator raised {type(error).__name__}" + (f": {error}" if harmless else "")


def evaluate(
    program: str, evaluator: str, flags: str = "[]", text_feedback: str = "", directory: str = "."
) -> dict[str, object]:
    """`flags` is a JSON list of further arguments for the evaluator."""
    name, evaluator = evaluator, os.path.abspath(evaluator)
    sys.path[0] = os.path.dirname(evaluator)
    if importlib.util.find_spec("shinka") is None:
        install_stand_in()
    results = tempfile.mkdtemp(prefix="results-")
    sys.argv[:] = [evaluator, "--program_path", program, "--results_dir", results]
    sys.argv += json.loads(flags)
    os.chdir(directory)
    # With neither a score nor `valid` for the seed, the search stops before it has spent anything.
    instead: dict[str, object] = {}
    with printing_into(results):
        try:
            run_script(evaluator)
        except SystemExit as exit_:
            frames = traceback.extract_tb(exit_.__traceback__)
            if os.path.basename(frames[-1].filename) == "argparse.py":
                sys.stderr.flush()
                said = Path(results, "job_log.err").read_text(errors="replace").strip()
                instead = {"feedback": f"{name} refuses its flags: {said.rpartition('error: ')[2]}"}
        except Exception as error:
            traceback.print_exc()
            instead = {"valid": False, "feedback": describe(error, program)}
            if (
                isinstance(error, (ImportError, SyntaxError))
                and program not in traceback.format_exc()
            ):
                instead = {"feedback": f"{name} cannot be loaded: {error}"}
    keep_as_artifacts(results)
    return instead or report(results, bool(text_feedback))

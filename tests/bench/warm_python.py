"""What one verification costs as a command, and as a fork of a warm Python.

usage: warm_python.py COPPICE
"""

import itertools
import json
import statistics
import subprocess
import sys
import tempfile
from datetime import datetime
from pathlib import Path

CANDIDATES = 60
EVALUATOR = """\
import json, os, runpy, sys
{imports}

def evaluate(path):
    return {{"score": runpy.run_path(path)["x"]}}

if __name__ == "__main__":
    json.dump(evaluate(sys.argv[1]), open(os.environ["COPPICE_RESULT"], "w"))
"""
STAGES = [
    {"command": ["python3", "evaluator.py", "{candidate}"]},
    {"python": "evaluator.py:evaluate"},
]


def milliseconds(coppice: str, imports: str, stage: dict[str, object]) -> tuple[float, float]:
    """The medians of a verification, and of the time from one candidate to the next."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "evaluator.py").write_text(EVALUATOR.format(imports=imports))
        (folder / "seed.py").write_text("x = 1.5\n")
        problem = {"statement": "Raise x.", "candidate": {"seeds": "seed.py"}, "stages": [stage]}
        (folder / "problem.yaml").write_text(json.dumps(problem))

        def ask(*words: object) -> str:
            argv = [coppice, *map(str, words)]
            return subprocess.run(argv, capture_output=True, text=True, check=True).stdout

        out = folder / "coppice-out"
        ask("run", folder, "--out", out, "--candidates", CANDIDATES, "--workers", 1, "--seed", 1)
        shown = [json.loads(ask("show", i + 1, "--json", "--db", out)) for i in range(CANDIDATES)]
    times = [datetime.fromisoformat(each["candidate"]["create_time"]) for each in shown]
    return (
        1000 * statistics.median(v["duration"] for each in shown for v in each["verdicts"]),
        1000 * statistics.median((b - a).total_seconds() for a, b in itertools.pairwise(times)),
    )


if __name__ == "__main__":
    print("| The evaluator imports | `command`, ms | `python`, ms | Ratio |\n|---|---|---|---|")
    for modules in ("math", "numpy", "numpy, scipy.optimize"):
        cold, warm = (milliseconds(sys.argv[1], f"import {modules}", s)[0] for s in STAGES)
        print(f"| {modules} | {cold:.0f} | {warm:.1f} | {cold / warm:.0f} |")
    for idle in ({"command": ["true"], "result": "exit_code"}, STAGES[1]):
        alone, cycle = milliseconds(sys.argv[1], "", idle)
        print(f"{idle}: {alone:.1f} ms to verify, {cycle:.1f} ms for the whole cycle")

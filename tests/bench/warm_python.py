"""What one verification costs as a command, and as a fork of a warm Python.

usage: warm_python.py COPPICE
"""

import json
import statistics
import subprocess
import sys
import tempfile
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


def median_milliseconds(coppice: str, imports: str, stage: dict[str, object]) -> float:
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
        return 1000 * statistics.median(v["duration"] for each in shown for v in each["verdicts"])


if __name__ == "__main__":
    print("| The evaluator imports | `command`, ms | `python`, ms | Ratio |\n|---|---|---|---|")
    for modules in ("math", "numpy", "numpy, scipy.optimize"):
        cold, warm = (median_milliseconds(sys.argv[1], f"import {modules}", s) for s in STAGES)
        print(f"| {modules} | {cold:.0f} | {warm:.1f} | {cold / warm:.0f} |")

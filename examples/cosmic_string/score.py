"""Counts a candidate's correct digits, and reads its method. The candidate does not run here."""

import ast
import json
import math
import os
import re
import statistics
import sys
from decimal import Decimal
from pathlib import Path

from grid import ANGLES, HARMONICS
from reference import exact

MOST_DIGITS = 15.0
QUADRATURE = re.compile(
    r"dblquad|nquad|lebedev|monte.?carlo|(direct|spher\w+|2-?d) quadrature", re.I
)


def digits(value: float, n: int, alpha: float) -> float:
    if not math.isfinite(value):
        return 0.0
    error = abs(Decimal(value) / exact(n, alpha) - 1)
    return min(max(float(-error.log10()), 0.0), MOST_DIGITS)


def diagnosis(by_harmonic: dict[int, float], rows: list[list[float]]) -> list[str]:
    samples = ", ".join(f"{by_harmonic[n]:.1f} at n = {n}" for n in (1, 2, 5, 10, 20, 35, 50))
    lines = [f"Correct digits at the worst angle: {samples}."]
    lost = next((n for n, found in by_harmonic.items() if found < by_harmonic[1] - 4), None)
    if lost is not None:
        lines.append(f"From n = {lost} it is unstable: terms cancel, or a series is cut too soon.")
    _, n, alpha, value = min(
        (digits(value, n, alpha), n, alpha, value)
        for n, row in zip(HARMONICS, rows, strict=True)
        for alpha, value in zip(ANGLES, row, strict=True)
        if by_harmonic[n] == min(by_harmonic.values())
    )
    return [*lines, f"integral({n}, {alpha}) gave {value:.6g}; it is about {exact(n, alpha):.6g}."]


def method_of(source: bytes) -> str:
    """What the docstring calls it, unless that or a name in the code gives quadrature away."""
    tree = ast.parse(source)
    stated = re.search(r"^Method:[ \t]*([^(\n]+).*\n\s*\S", ast.get_docstring(tree) or "", re.M)
    names = [
        getattr(node, field, None) for node in ast.walk(tree) for field in ("id", "attr", "name")
    ]
    method = stated[1] if stated else ""
    return "direct quadrature" if QUADRATURE.search(f"{method} {names}") else method


def judge(output: Path, candidate: Path) -> dict[str, object]:
    rows = [[float(value) for value in row] for row in json.loads(output.read_text())]
    by_harmonic = {
        n: min(digits(value, n, alpha) for alpha, value in zip(ANGLES, row, strict=True))
        for n, row in zip(HARMONICS, rows, strict=True)
    }
    feedback = diagnosis(by_harmonic, rows)
    method = method_of(candidate.read_bytes())
    if not method:
        feedback.append("The docstring must start with `Method: NAME`, and give the derivation.")
    return {
        "score": round(min(by_harmonic.values()), 2),
        "mean_digits": round(statistics.fmean(by_harmonic.values()), 2),
        # One that shows no derivation counts as no method.
        "approach": method or False,
        "feedback": feedback,
    }


verdict = judge(Path(sys.argv[1]), Path(sys.argv[2]))
Path(os.environ["COPPICE_RESULT"]).write_text(json.dumps(verdict))

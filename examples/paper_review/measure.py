"""Integrates with a note's points, and leaves the results as an artifact.

usage: measure.py POINTS
"""

import json
import math
import os
import random
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

POINTS, DIMENSIONS, TRIALS = 256, 4, 40

Point = list[float]
# Each with its exact integral.
INTEGRANDS: dict[str, tuple[Callable[[Point], float], float]] = {
    "smooth": (lambda point: math.prod(0.5 + x for x in point), 1),
    "peak": (
        lambda point: math.exp(-9 * sum((x - 0.5) ** 2 for x in point)),
        (math.sqrt(math.pi) / 3 * math.erf(1.5)) ** DIMENSIONS,
    ),
    "step": (lambda point: float(sum(point) < 1.5), (1.5**4 - 4 * 0.5**4) / 24),
}


def error(name: str, trials: list[list[Point]]) -> float:
    integrand, exact = INTEGRANDS[name]
    return math.sqrt(fmean((fmean(map(integrand, points)) - exact) ** 2 for points in trials))


def independent() -> list[list[Point]]:
    rng = random.Random(TRIALS)
    return [
        [[rng.random() for _ in range(DIMENSIONS)] for _ in range(POINTS)] for _ in range(TRIALS)
    ]


def fits(points: list[Point]) -> bool:
    return len(points) == POINTS and all(
        len(point) == DIMENSIONS and all(0 <= x <= 1 for x in point) for point in points
    )


def main() -> None:
    trials = json.loads(Path(sys.argv[1]).read_text())
    result: dict[str, object]
    if len(trials) == TRIALS and all(map(fits, trials)):
        plain = independent()
        result = {name: error(name, plain) / max(error(name, trials), 1e-15) for name in INTEGRANDS}
        Path(os.environ["COPPICE_ARTIFACTS"], "results.json").write_text(json.dumps(result))
    else:
        result = {"valid": False, "feedback": "points() must give n points in the unit cube"}
    Path(os.environ["COPPICE_RESULT"]).write_text(json.dumps(result))


if __name__ == "__main__":
    main()

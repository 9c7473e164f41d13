"""Checks a packing in exact arithmetic. The candidate does not run here."""

import itertools
import json
import math
import os
import sys
from fractions import Fraction

COUNT = 26
Circle = tuple[Fraction, Fraction, Fraction]


def read_circles(path: str) -> list[Circle]:
    """NaN and infinity, which pass every comparison or none, are no fractions and fail here."""
    with open(path) as file:
        return [(Fraction(x), Fraction(y), Fraction(r)) for x, y, r in json.load(file)]


def flaw(circles: list[Circle]) -> str | None:
    if len(circles) != COUNT:
        return f"There are {len(circles)} circles, not {COUNT}."
    for i, (x, y, r) in enumerate(circles):
        if r < 0:
            return f"Circle {i} has a negative radius."
        if (beyond := r - min(x, y, 1 - x, 1 - y)) > 0:
            return f"Circle {i} sticks out of the square by {float(beyond):.3g}."
    for (i, (x, y, r)), (j, (u, v, s)) in itertools.combinations(enumerate(circles), 2):
        if (x - u) ** 2 + (y - v) ** 2 < (r + s) ** 2:
            depth = float(r + s) - math.hypot(x - u, y - v)
            return f"Circles {i} and {j} overlap by about {max(depth, 1e-17):.3g}."
    return None


def judge(path: str) -> dict[str, object]:
    try:
        circles = read_circles(path)
    except (ValueError, TypeError, OverflowError) as error:
        return {"valid": False, "feedback": f"Each circle must be three finite numbers: {error}"}
    if found := flaw(circles):
        return {"valid": False, "feedback": found}
    return {"score": float(sum(r for _, _, r in circles))}


with open(os.environ["COPPICE_RESULT"], "w") as result:
    json.dump(judge(sys.argv[1]), result)

"""Builds the greedy cap from a list of priorities. The candidate does not run here.

A vector is the number that its digits spell in base 3.
"""

import json
import math
import os
import sys

HALF = 3**4
PLACES = (1, 3, 9, 27)
# For two vectors of four digits, the one that completes their line.
THIRD = [
    [sum(-(a // p + b // p) % 3 * p for p in PLACES) for b in range(HALF)] for a in range(HALF)
]


def greedy_cap(priorities: list[float]) -> list[tuple[int, int]]:
    blocked = [False] * len(priorities)
    cap: list[tuple[int, int]] = []
    for vector in sorted(range(len(priorities)), key=lambda vector: -priorities[vector]):
        if blocked[vector]:
            continue
        high, low = divmod(vector, HALF)
        for other_high, other_low in cap:
            blocked[THIRD[high][other_high] * HALF + THIRD[low][other_low]] = True
        cap.append((high, low))
    return cap


def judge(path: str) -> dict[str, object]:
    with open(path) as file:
        priorities = [float(value) for value in json.load(file)]
    if len(priorities) != HALF**2 or any(map(math.isnan, priorities)):
        return {"valid": False, "feedback": "Each vector needs a priority, and NaN is none."}
    cap = greedy_cap(priorities)
    # Many programs build one cap, and only the first of them is worth building on.
    return {"score": len(cap), "equivalence_key": sorted(cap)}


with open(os.environ["COPPICE_RESULT"], "w") as result:
    json.dump(judge(sys.argv[1]), result)

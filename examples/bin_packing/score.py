"""Packs seeded instances by a table of priorities. The candidate does not run here."""

import json
import math
import os
import random
import sys

CAPACITY = 150
SIZES = range(20, 101)
INSTANCES, ITEMS = 16, 500


def read_preferences(path: str) -> dict[int, list[int]]:
    """For each size of item, the rooms that it fits in, the most wanted first."""
    with open(path) as file:
        table = json.load(file)
    preferences = {}
    for item, row in zip(SIZES, table, strict=True):
        if not all(map(math.isfinite, row)):
            raise ValueError(f"a priority for the item {item} is not a finite number")
        priorities = dict(zip(range(item, CAPACITY + 1), row, strict=True))
        preferences[item] = sorted(priorities, key=priorities.__getitem__, reverse=True)
    return preferences


def bins_used(items: list[int], preferences: dict[int, list[int]]) -> int:
    bins_with_room = [0] * CAPACITY + [len(items)]
    for item in items:
        room = next(filter(bins_with_room.__getitem__, preferences[item]))
        bins_with_room[room] -= 1
        bins_with_room[room - item] += 1
    return len(items) - bins_with_room[CAPACITY]


def judge(path: str, seed: str) -> dict[str, object]:
    try:
        preferences = read_preferences(path)
    except (ValueError, TypeError, OverflowError) as error:
        return {"valid": False, "feedback": str(error)}
    source = random.Random(seed)
    used = bound = 0
    for _ in range(INSTANCES):
        items = source.choices(SIZES, k=ITEMS)
        used += bins_used(items, preferences)
        bound += math.ceil(sum(items) / CAPACITY)
    return {"score": 100 * (used / bound - 1), "bins": used, "lower_bound": bound}


with open(os.environ["COPPICE_RESULT"], "w") as result:
    json.dump(judge(sys.argv[1], sys.argv[2]), result)

"""Runs the candidate, and writes down its values: one row for each harmonic."""

import json
import runpy
import sys

from grid import ANGLES, HARMONICS

integral = runpy.run_path(sys.argv[1])["integral"]


def value(n: int, alpha: float) -> float:
    try:
        return float(integral(n, alpha))
    except Exception:
        print(f"integral({n}, {alpha}) failed:", file=sys.stderr)
        raise


rows = [[value(n, alpha) for alpha in ANGLES] for n in HARMONICS]
with open(sys.argv[2], "w") as output:
    json.dump(rows, output)

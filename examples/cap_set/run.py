"""Runs the candidate, and writes down the priority of each vector, in lexicographic order."""

import itertools
import json
import runpy
import sys

N = 8

priority = runpy.run_path(sys.argv[1])["priority"]
priorities = [float(priority(vector, N)) for vector in itertools.product(range(3), repeat=N)]
with open(sys.argv[2], "w") as output:
    json.dump(priorities, output)

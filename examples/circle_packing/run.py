"""Runs the candidate, and writes down its circles."""

import json
import runpy
import sys

circles = [[float(value) for value in circle] for circle in runpy.run_path(sys.argv[1])["pack"]()]
with open(sys.argv[2], "w") as output:
    json.dump(circles, output)

"""Asks the candidate about every item and room, so that it never sees an instance."""

import json
import runpy
import sys

priority = runpy.run_path(sys.argv[1])["priority"]
table = [[float(priority(item, room)) for room in range(item, 151)] for item in range(20, 101)]
with open(sys.argv[2], "w") as output:
    output.write(json.dumps(table))

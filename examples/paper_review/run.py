"""Runs the code block of a note, and saves the points that it places.

usage: run.py NOTE OUTPUT
"""

import json
import random
import re
import runpy
import sys
from pathlib import Path

from measure import DIMENSIONS, POINTS, TRIALS

blocks = re.findall(r"^```python\n(.*?)^```", Path(sys.argv[1]).read_text(), re.M | re.S)
if len(blocks) != 1:
    sys.exit(f"the note must hold one Python code block, and it holds {len(blocks)}")
Path("experiment.py").write_text(blocks[0])
points = runpy.run_path("experiment.py")["points"]
trials = [points(POINTS, DIMENSIONS, random.Random(trial)) for trial in range(TRIALS)]
Path(sys.argv[2]).write_text(json.dumps(trials))

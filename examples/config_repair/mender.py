"""A generator that does what a failure tells it to. Told nothing, it turns a knob.

usage: mender.py BRIEF OUTPUT
"""

import json
import os
import random
import re
import sys
from pathlib import Path

parent = json.loads(Path(sys.argv[1]).read_text())["parents"][0]
config = json.loads(parent["content"])
suggestion = parent.get("failure", {}).get("signal", {}).get("suggestion", "")
if told := re.fullmatch(r"set (\w+) to (\S+)", suggestion):
    config[told[1]] = told[2]
else:
    random.seed(os.environ["COPPICE_SEED"])
    config[random.choice(["backlog", "timeout_seconds"])] += random.randint(1, 20)
Path(sys.argv[2]).write_text(json.dumps(config, indent=2) + "\n")

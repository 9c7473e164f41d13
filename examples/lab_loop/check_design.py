"""Keeps designs that cannot be built from reaching the lab."""

import json
import os
import sys
from pathlib import Path

RANGES = {
    "width": (20, 210),
    "wing_length": (20, 277),
    "body_length": (20, 277),
    "stem_width": (5, 210),
    "paper_clips": (0, 3),
}


def check(design: object) -> dict[str, object]:
    if not isinstance(design, dict):
        return {"valid": False, "feedback": "It must be one JSON object."}
    for key, (low, high) in RANGES.items():
        if not (isinstance(design.get(key), int | float) and low <= design[key] <= high):
            return {"valid": False, "feedback": f"`{key}` must be a number from {low} to {high}."}
    if (
        design["wing_length"] + design["body_length"] > 297
        or design["stem_width"] > design["width"]
    ):
        return {"valid": False, "feedback": "It must fit on A4, with a stem within its width."}
    # The same helicopter with another rationale is not worth a second experiment.
    return {"equivalence_key": [round(design[key]) for key in RANGES]}


result = check(json.loads(Path(sys.argv[1]).read_text(encoding="utf-8")))
Path(os.environ["COPPICE_RESULT"]).write_text(json.dumps(result))

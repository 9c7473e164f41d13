"""Holds the numbers of a note against those that its run measured.

usage: check_numbers.py NOTE
"""

import json
import os
import re
import sys
from pathlib import Path


def rounds_to(measured: float, written: str) -> bool:
    return f"{measured:.{len(written.partition('.')[2])}f}" == written


def mistakes(prose: str, results: dict[str, float]) -> list[str]:
    found = []
    for name, measured in results.items():
        rows = re.findall(rf"^\|\W*{name}\W*\|\s*(\d+\.\d+)", prose, re.M | re.I)
        if not rows or not all(rounds_to(measured, written) for written in rows):
            found.append(f"the table needs the row `| {name} | {measured:.2f} |`")
    for written in sorted(set(re.findall(r"\d+\.\d+", prose))):
        if not any(rounds_to(measured, written) for measured in results.values()):
            found.append(f"the run did not measure {written}")
    return found


def main() -> None:
    results = json.loads(Path(os.environ["COPPICE_ARTIFACTS"], "results.json").read_text())
    prose = re.sub(r"^```python\n.*?^```", "", Path(sys.argv[1]).read_text(), flags=re.M | re.S)
    result = {}
    if wrong := mistakes(prose, results):
        result = {
            "valid": False,
            "feedback": "the note's numbers are not the run's",
            "details": "\n".join(wrong),
            "distance": len(wrong),
        }
    Path(os.environ["COPPICE_RESULT"]).write_text(json.dumps(result))


if __name__ == "__main__":
    main()

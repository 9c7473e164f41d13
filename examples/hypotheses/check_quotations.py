"""Fails a hypothesis that quotes nothing, or what no document says."""

import json
import os
import re
import sys
from pathlib import Path


def words(text: str) -> str:
    """Without case, punctuation and layout, which a quotation may change."""
    return " ".join(["", *re.findall(r"\w+", text.casefold()), ""])


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


documents = [words(read(path)) for path in Path("evidence").rglob("*") if path.is_file()]
quoted = re.findall(r"^[\s*-]*>(.*\w.*)$", read(Path(sys.argv[1])), re.MULTILINE)
invented = [line.strip() for line in quoted if not any(words(line) in each for each in documents)]
if invented:
    feedback = "No document says this; a line with `>` holds a quotation and nothing else:\n"
    feedback += "\n".join(invented)
else:
    feedback = "" if quoted else "Quote the documents, on lines that start with `>`."
result = {"valid": not feedback, "feedback": feedback}
Path(os.environ["COPPICE_RESULT"]).write_text(json.dumps(result))

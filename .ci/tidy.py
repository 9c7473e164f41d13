"""Runs clang-tidy on the C++ sources that have not passed in their present form.

usage: tidy.py CLANG_TIDY

Nearly all of its time goes on the libraries' headers. So sources are joined in batches, which read
those once.
"""

import bisect
import functools
import hashlib
import itertools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "coppice-tidy"
BATCH = 16
UNNAMED_NAMESPACE = re.compile(r"^namespace \{$.*?^\}  // namespace$", re.MULTILINE | re.DOTALL)
DECLARED = re.compile(
    r"^(?!using )\w[^=(\n]*?\b(\w+)(?:\[\w*\])?(?:\(| =| \{| :| final)", re.MULTILINE
)
MAIN = re.compile(r"^int (main)\(", re.MULTILINE)
BATCHED = re.compile(r'^#include "(/.*\.cc)"', re.MULTILINE)
INCLUDE = re.compile(r'^(?:#include|import) "([^"]+)"', re.MULTILINE)


def compile_flags() -> dict[Path, list[str]]:
    """The flags of each source of ours, without those that are for gcc alone."""
    flags = {}
    for entry in json.loads((ROOT / "build/compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        if not source.is_relative_to(ROOT / "build"):
            sources = [source]
        else:
            sources = [Path(name).resolve() for name in BATCHED.findall(source.read_text())]
        words = [word for word in shlex.split(entry["command"])[1:] if "--param" not in word]
        for each in sources:
            if not each.is_relative_to(ROOT / "build"):
                flags[each] = words[: words.index("-Winvalid-pch")]
    return flags


@functools.cache
def with_includes(file: Path) -> frozenset[Path]:
    """A file and all of ours that it includes. A generated header counts as its proto."""
    files = {file}
    for name in INCLUDE.findall(file.read_text()):
        proto = ROOT / "proto" / re.sub(r"(\.grpc)?\.pb\.h$", ".proto", name)
        for included in (ROOT / name, proto):
            if included.exists():
                files |= with_includes(included)
    return frozenset(files)


def pass_mark(source: Path, settings: str) -> Path:
    digest = hashlib.sha256(settings.replace(str(ROOT), "").encode())
    for file in sorted(with_includes(source)):
        digest.update(file.read_bytes())
    return CACHE / digest.hexdigest()


def batches(sources: list[Path], flags: dict[Path, list[str]]) -> list[list[Path]]:
    """Sources that can be joined: they have equal flags, and seem to declare no name twice."""
    packed: list[tuple[list[Path], set[str]]] = []
    for source in sources:
        own = "".join(UNNAMED_NAMESPACE.findall(source.read_text()))
        names = set(DECLARED.findall(own)) | set(MAIN.findall(source.read_text()))
        for batch, taken in packed:
            if flags[batch[0]] == flags[source] and len(batch) < BATCH and not names & taken:
                batch.append(source)
                taken |= names
                break
        else:
            packed.append(([source], names))
    return sorted((batch for batch, _ in packed), key=len, reverse=True)


def findings(program: str, batch: list[Path], flags: list[str]) -> str:
    texts = [source.read_text() for source in batch]
    starts = list(itertools.accumulate((text.count("\n") for text in texts), initial=0))

    def true_place(place: re.Match[str]) -> str:
        index = bisect.bisect_left(starts, int(place[1])) - 1
        return f"{batch[index].relative_to(ROOT)}:{int(place[1]) - starts[index]}"

    with tempfile.NamedTemporaryFile("w", suffix=".cc") as joined:
        print(*texts, sep="", end="", file=joined, flush=True)
        command = [program, "--quiet", "--config-file=.clang-tidy", joined.name, "--", *flags]
        done = subprocess.run(command, cwd=ROOT, check=False, capture_output=True, text=True)
    if done.returncode == 0:
        return ""
    # Joining them may be what broke the compile.
    if len(batch) > 1 and "[clang-diagnostic-error]" in done.stdout:
        return findings(program, batch[::2], flags) + findings(program, batch[1::2], flags)
    return re.sub(re.escape(joined.name) + r":(\d+)", true_place, done.stdout or done.stderr)


def main() -> int:
    (program,) = sys.argv[1:]
    CACHE.mkdir(parents=True, exist_ok=True)
    flags = compile_flags()
    settings = subprocess.check_output([program, "--version"], text=True)
    settings += (ROOT / ".clang-tidy").read_text()
    marks = {source: pass_mark(source, settings + " ".join(flags[source])) for source in flags}
    due = [source for source, mark in sorted(marks.items()) if not mark.exists()]

    def passes(batch: list[Path]) -> bool:
        found = findings(program, batch, flags[batch[0]])
        print(found, end="", flush=True)
        for source in [] if found else batch:
            marks[source].touch()
        return not found

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(passes, batches(due, flags)))
    print(f"clang-tidy: {len(due)} sources read, {len(flags) - len(due)} unchanged")
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())

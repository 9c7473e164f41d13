"""Runs clang-tidy on the C++ sources that have not passed in their present form.

Two cores cannot tidy everything within one CI run. So passes are remembered by content, the most
recently changed files go first, and no new file is started after the time limit.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "coppice-tidy"
TIME_LIMIT_SECONDS = 12 * 60
INCLUDE = re.compile(r'^(?:#include|import) "([^"]+)"', re.MULTILINE)


def compile_flags() -> dict[Path, list[str]]:
    """The flags of each source of ours, without gcc's precompiled header."""
    flags = {}
    for entry in json.loads((ROOT / "build/compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        if not source.is_relative_to(ROOT / "build"):
            words = shlex.split(entry["command"])[1:]
            flags[source] = words[: words.index("-Winvalid-pch")]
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


def output_of(*command: str) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout


def change_ages() -> dict[Path, int]:
    """Smaller for a file that was changed more recently, uncommitted changes first."""
    names = output_of("git", "ls-files", "--modified", "--others", "--exclude-standard")
    names += output_of("git", "log", "--format=", "--name-only")
    return {ROOT / name: age for age, name in reversed(list(enumerate(names.splitlines())))}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tidy", help="the clang-tidy program")
    parser.add_argument("--all", action="store_true", help="set no time limit")
    arguments = parser.parse_args()
    deadline = time.monotonic() + TIME_LIMIT_SECONDS
    CACHE.mkdir(parents=True, exist_ok=True)
    flags, ages = compile_flags(), change_ages()
    settings = output_of(arguments.tidy, "--version") + (ROOT / ".clang-tidy").read_text()

    def tidy(source: Path) -> str:
        mark = pass_mark(source, settings + " ".join(flags[source]))
        if mark.exists():
            return "unchanged"
        if time.monotonic() > deadline and not arguments.all:
            return "not reached"
        command = [arguments.tidy, "--quiet", str(source), "--", *flags[source]]
        done = subprocess.run(command, cwd=ROOT, check=False, capture_output=True, text=True)
        if done.returncode != 0:
            print(done.stdout or done.stderr, flush=True)
            return "with findings"
        mark.touch()
        return "clean"

    def recency(source: Path) -> tuple[int, int]:
        return min(ages.get(file, 0) for file in with_includes(source)), ages.get(source, 0)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(tidy, sorted(flags, key=recency)))
    print(
        "clang-tidy:", ", ".join(f"{results.count(kind)} {kind}" for kind in sorted(set(results)))
    )
    return int("with findings" in results)


if __name__ == "__main__":
    sys.exit(main())

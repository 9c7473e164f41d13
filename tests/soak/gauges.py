"""What the daemon and the workers hold, read from /proc and the disk."""

import contextlib
import os
import re
import time
from pathlib import Path


def of_process(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return {
        "memory": 1024 * int(re.search(r"RssAnon:\s*(\d+)", status)[1]),
        "threads": int(re.search(r"Threads:\s*(\d+)", status)[1]),
        "descriptors": len(os.listdir(f"/proc/{pid}/fd")),
    }


def strays():
    """The living processes that have lost their parent: the first process has adopted them."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            state, parent = (folder / "stat").read_text().rpartition(")")[2].split()[:2]
            if parent == "1" and state != "Z" and int(folder.name) != os.getpid():
                children = (folder / "task" / folder.name / "children").read_text().split()
                found.append({"name": (folder / "comm").read_text().strip(), "children": children})
    return found


def entries(folder):
    try:
        return list(folder.iterdir())
    except OSError:
        return []


def sample(cluster, phase, candidates):
    members = {}
    for member in cluster.members:
        member.assert_alive()
        scratch = entries(member.state / "scratch")
        members[member.name] = of_process(member.process.pid) | {
            "scratch": len(scratch),
            "cells": sum(len(entries(folder)) for folder in scratch),
        }
    wal = cluster.folder / "coppice.db-wal"
    return {
        "time": time.monotonic(),
        "phase": phase,
        "candidates": candidates,
        "members": members,
        "wal": wal.stat().st_size if wal.exists() else 0,
    }

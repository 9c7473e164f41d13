"""Copies, in one system call, the pages that a fork is about to write to.

Python writes to each object that it reads, so a fork of it takes hundreds of page faults, and much
the same ones each time. It must run on Python 3.9.
"""

from __future__ import annotations

import ctypes
import os
import re
import struct

# On x86 and Arm alike.
SYS_PIDFD_OPEN = 434
SYS_PROCESS_MADVISE = 440
MADV_POPULATE_WRITE = 23
IOVEC = struct.Struct("PN")
MOST_IOVECS = 1024
# A library may reserve far more than it uses.
LARGEST_REGION = 1 << 28
PAGE = os.sysconf("SC_PAGESIZE")
# The top byte of an entry in `pagemap`: present, anonymous, and mapped by this process alone.
OWN_PAGES = re.compile(b"\x81+")
SYSCALL = ctypes.CDLL(None).syscall


def writable_regions() -> list[tuple[int, int]]:
    with open("/proc/self/maps", "rb") as file:
        found = re.findall(rb"^(\w+)-(\w+) rw-p", file.read(), re.MULTILINE)
    regions = [(int(start, 16), int(end, 16)) for start, end in found]
    return [(start, end) for start, end in regions if end - start <= LARGEST_REGION]


def written_pages(regions: list[tuple[int, int]]) -> bytes:
    """Those that this process no longer shares with its parent, as an array of `iovec`."""
    pagemap = os.open("/proc/self/pagemap", os.O_RDONLY)
    tables = [os.pread(pagemap, (b - a) // PAGE * 8, a // PAGE * 8) for a, b in regions]
    os.close(pagemap)
    iovecs = [
        IOVEC.pack(start + run.start() * PAGE, len(run[0]) * PAGE)
        for (start, _), table in zip(regions, tables)  # noqa: B905
        for run in OWN_PAGES.finditer(table[7::8])
    ]
    return b"".join(iovecs[:MOST_IOVECS])


def copy_pages(iovecs: bytes) -> None:
    """Changes no byte. Linux before 6.13 refuses, and the pages are then copied as usual."""
    own = SYSCALL(SYS_PIDFD_OPEN, os.getpid(), 0)
    if own >= 0:
        count = ctypes.c_size_t(len(iovecs) // IOVEC.size)
        SYSCALL(SYS_PROCESS_MADVISE, own, iovecs, count, MADV_POPULATE_WRITE, 0)
        os.close(own)

"""The pages that a warm fork copies ahead, as the kernel tells of them."""

import platform
import subprocess
import sys
from pathlib import Path

import pytest

WARM = Path(__file__).parents[2] / "client/warm"
LINUX = tuple(int(part) for part in platform.release().replace("-", ".").split(".")[:2])
PROLOGUE = """\
import ctypes, mmap, os
from coppice_prefault import IOVEC, PAGE, copy_pages, written_pages

memory = mmap.mmap(-1, 8 * PAGE, mmap.MAP_PRIVATE)
memory.write(b"a" * 8 * PAGE)
start = ctypes.addressof(ctypes.c_char.from_buffer(memory))
if os.fork():
    os._exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""
EPILOGUE = """
for at, size in IOVEC.iter_unpack(written_pages([(start, start + 8 * PAGE)])):
    print((at - start) // PAGE, size // PAGE)
"""


def own_pages_after(code):
    """Of a fork, as the first page and the length of each run."""
    argv = [sys.executable, "-B", "-c", PROLOGUE + code + EPILOGUE]
    return subprocess.check_output(argv, cwd=WARM, text=True).splitlines()


def test_written_pages_are_found_and_read_ones_are_not():
    code = "for page in (1, 2, 6):\n    memory[page * PAGE] = memory[0]"
    assert own_pages_after(code) == ["1 2", "6 1"]


@pytest.mark.skipif(LINUX < (6, 13), reason="this kernel refuses the call")
def test_copying_makes_pages_the_forks_own_and_changes_no_byte():
    code = "copy_pages(IOVEC.pack(start + 3 * PAGE, 2 * PAGE))\nassert set(memory[:]) == {97}"
    assert own_pages_after(code) == ["3 2"]


def test_a_refused_call_does_no_harm():
    assert own_pages_after("copy_pages(IOVEC.pack(1, PAGE))\ncopy_pages(b'')") == []

"""Checks that what the processes hold stays level. Each yields a line for a defect."""

from statistics import median_low

MIB = 1 << 20
# The daemon starts a checkpoint at 8 MiB, and a reader can delay it.
MOST_WAL = 16 * MIB
# Allocators and page caches go on filling for a while.
MEMORY_SLACK = 4 * MIB
# The daemon keeps a small record of each candidate, and caches its pages up to 16 MiB.
BYTES_PER_CANDIDATE = 2048
# A task in hand holds a few more than an idle slot does.
SLACK = {"descriptors": 12, "threads": 8}
# A worker that starts clears the scratch folders of the dead, but for those this young.
SPARED_SECONDS = 10
# A lock, and a folder for each slot's task.
MOST_IN_SCRATCH = 6


def early_and_late(evidence, read):
    """The medians over the second and the last quarter of the calm. The first is for warming up."""
    calm = [read(sample) for sample in evidence["samples"] if sample["phase"] == "calm"]
    quarter = max(len(calm) // 4, 1)
    return median_low(calm[quarter : 2 * quarter]), median_low(calm[-quarter:])


def of_members(evidence, gauge):
    return {
        name: early_and_late(evidence, lambda sample, name=name: sample["members"][name][gauge])
        for name in evidence["lives"]
    }


def memory(evidence):
    before, after = early_and_late(evidence, lambda sample: sample["candidates"])
    for name, (early, late) in of_members(evidence, "memory").items():
        records = (after - before) * BYTES_PER_CANDIDATE if name == "daemon" else 0
        if late > early + MEMORY_SLACK + records:
            yield f"{name} went from {early / MIB:.1f} to {late / MIB:.1f} MiB"


def descriptors(evidence):
    for gauge, slack in SLACK.items():
        for name, (early, late) in of_members(evidence, gauge).items():
            if late > early + slack:
                yield f"{name} went from {early} to {late} {gauge}"


def scratch(evidence):
    for name, lives in evidence["lives"].items():
        for sample in evidence["samples"]:
            begun = [life for life in lives if life["start"] <= sample["time"]]
            # One that is killed as it starts may not have got to clearing.
            cleared = max(
                (life["start"] for life in begun if life["was_ready"] and life is not begun[-1]),
                default=0,
            )
            if sample["phase"] == "calm":
                cleared = begun[-1]["start"]
            spared = sum(life["end"] > cleared - SPARED_SECONDS - 1 for life in begun)
            held = sample["members"][name]
            if held["scratch"] > spared or held["cells"] > MOST_IN_SCRATCH * held["scratch"]:
                yield f"{name} had {held['scratch']} scratch folders, with {held['cells']} entries"
                break


def wal(evidence):
    if (largest := max(sample["wal"] for sample in evidence["samples"])) > MOST_WAL:
        yield f"it reached {largest / MIB:.1f} MiB"


def strays(evidence):
    """A kill in the instant that a sandbox starts can leave a `bwrap`, which runs nothing."""
    for stray in evidence["strays"]:
        if stray["name"] != "bwrap" or stray["children"]:
            yield f"a process outlived its worker: {stray}"


CHECKS = [memory, descriptors, scratch, wal, strays]

"""What a soak did and measured, in a few lines."""

from collections import Counter
from itertools import pairwise

from checks import as_dict, is_set_aside, total, unrecorded_bills
from levels import MIB, early_and_late, of_members


def dollars(usages):
    return f"${total(usages)[2] / 1e6:.6f}"


def figures(evidence, recorded):
    kills, cuts, samples = evidence["kills"], evidence["cuts"], evidence["samples"]
    problems = recorded.problems.values()
    victims = Counter(kill["victim"].partition("-")[0] for kill in kills)
    seconds = Counter()
    for before, sample in pairwise(samples):
        seconds[sample["phase"]] += sample["time"] - before["time"]
    yield f"{seconds['storm']:.0f} s of storm, {seconds['calm']:.0f} s of calm"
    yield f"kills: {dict(victims)}, {sum(kill['in_cut'] for kill in kills)} of them in a cut"
    yield (
        f"cuts: {len(cuts)}, {sum(cut['one_way'] for cut in cuts)} one way, "
        f"{sum(cut['ttls'] > 1 for cut in cuts)} longer than a lease; "
        f"{sum(cut['dropped'] for cut in cuts)} packets dropped"
    )
    kept = [candidate for problem in problems for candidate in problem.candidates.values()]
    failed = sum(e.HasField("attempt_failed") for problem in problems for e in problem.events)
    yield (
        f"recorded: {len(kept)} candidates, {sum(map(is_set_aside, kept))} of them set aside; "
        f"{failed} lost or failed attempts; {recorded.size / MIB:.1f} MiB"
    )
    sent = evidence["acknowledged"]
    distinct = len({each["x"] for each in sent})
    yield (
        f"acknowledged: {distinct} candidates, {len(sent) - distinct} repeats, "
        f"{len(evidence['verdicts'])} verdicts; {evidence['retries']} calls sent again"
    )
    yield f"events: {len(evidence['followed'])}, over {evidence['resumptions']} connections"
    lost, summary = unrecorded_bills(evidence, recorded), recorded.problems["model"].summary
    saved = {x for lives in evidence["lives"].values() for life in lives for x in life["on_disk"]}
    yield (
        f"model: {len(evidence['bills'])} calls billed {dollars(evidence['bills'])}; "
        f"spent {dollars([as_dict(summary.spent)])}; {len(saved)} answers outlived their worker "
        f"on disk; {len(lost)} died with it, billed {dollars(lost)}; "
        f"unaccounted {dollars([as_dict(summary.unaccounted)])}"
    )
    before, after = early_and_late(evidence, lambda sample: sample["candidates"])
    yield f"from the calm's second quarter to its last, over {after - before} candidates:"
    gauges = [of_members(evidence, gauge) for gauge in ("memory", "descriptors", "threads")]
    for name in evidence["lives"]:
        (early, late), descriptors, threads = (gauge[name] for gauge in gauges)
        yield (
            f"  {name}: {early / MIB:.1f} to {late / MIB:.1f} MiB, "
            f"{descriptors[0]} to {descriptors[1]} descriptors, "
            f"{threads[0]} to {threads[1]} threads"
        )
    scratch = max(held["scratch"] for sample in samples for held in sample["members"].values())
    yield (
        f"at most: {max(sample['wal'] for sample in samples) / MIB:.1f} MiB of WAL, "
        f"{scratch} scratch folders for one worker; {len(evidence['strays'])} idle bwrap left"
    )

"""Prints the tables of docs/policies.md, and draws its plot.

usage: policies.py landscapes POLICY_BENCH PLOT.svg
       policies.py examples COPPICE
"""

import json
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean, stdev

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
IN_FLIGHT = (1, 16)
CHECKPOINTS = (100, 300, 1000)
EXAMPLE_FORMATS = {"bin_packing": ".2f", "circle_packing": ".2f", "cap_set": ".0f"}
EXAMPLE_CANDIDATES = 100
EXAMPLE_SEEDS = (1, 2, 3)


def print_table(policies, head, row_of):
    print("| Policy | " + " | ".join(head) + " |\n" + "|---" * (len(head) + 1) + "|")
    for policy in policies:
        print(f"| `{policy}` | " + " | ".join(row_of(policy)) + " |", flush=True)
    print()


def draw(policies, curves, path):
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "policies"})
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for in_flight, panel in zip(IN_FLIGHT, panels, strict=True):
        for policy in policies:
            curve = curves[policy, in_flight]
            style = {"color": "black", "linewidth": 2.2, "zorder": 3} if policy == "auto" else {}
            panel.plot(range(10, len(curve) + 1, 10), curve[9::10], label=policy, **style)
        panel.set(title=f"{in_flight} in flight", xlabel="calls of a simulated model")
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("progress, %")
    panels[1].legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def landscapes(bench, plot):
    runs, choices = defaultdict(dict), defaultdict(list)
    for text in subprocess.check_output([bench], text=True).splitlines():
        line = json.loads(text)
        if "choice_us" in line:
            choices[line["policy"]].append(line["choice_us"])
        else:
            runs[line["policy"], line["in_flight"]][line["family"]] = line
    curves = {
        key: [100 * fmean(at) for at in zip(*(run["curve"] for run in by.values()), strict=True)]
        for key, by in runs.items()
    }
    cells = [(in_flight, calls) for in_flight in IN_FLIGHT for calls in CHECKPOINTS]
    policies = list(choices)
    print_table(
        policies,
        [f"{calls:,} calls, {in_flight} in flight" for in_flight, calls in cells] + ["µs a choice"],
        lambda policy: (
            [f"{curves[policy, in_flight][calls - 1]:.1f}" for in_flight, calls in cells]
            + [f"{max(choices[policy]):.1f}"]
        ),
    )
    print_table(
        policies,
        list(runs["auto", 1]),
        lambda policy: [f"{100 * run['curve'][-1]:.0f}" for run in runs[policy, 1].values()],
    )
    error = max(
        stdev(run["ends"]) / len(run["ends"]) ** 0.5 for by in runs.values() for run in by.values()
    )
    print(f"The largest standard error of one family's figure: {100 * error:.1f}")
    draw(policies, curves, plot)


def examples(coppice):
    def best(example, policy, workers, seed):
        with tempfile.TemporaryDirectory() as out:
            flags = {
                "--out": out,
                "--policy": policy,
                "--workers": workers,
                "--seed": seed,
                "--candidates": EXAMPLE_CANDIDATES,
            }
            words = [str(word) for pair in flags.items() for word in pair]
            done = subprocess.run(
                [coppice, "run", EXAMPLES / example, "--json", *words],
                capture_output=True,
                check=True,
            )
        return json.loads(done.stdout)["best"]["score"]

    def mean(example, policy, workers):
        with ThreadPoolExecutor(len(EXAMPLE_SEEDS) if workers == 1 else 1) as pool:
            scores = pool.map(lambda seed: best(example, policy, workers, seed), EXAMPLE_SEEDS)
            return format(fmean(scores), EXAMPLE_FORMATS[example])

    cells = [(example, workers) for example in EXAMPLE_FORMATS for workers in IN_FLIGHT]
    usage = subprocess.check_output([coppice, "run", "--help"], text=True)
    print_table(
        re.search(r"How parents are chosen: ([^.]+)", usage)[1].split(", "),
        [f"{example}, {workers}" for example, workers in cells],
        lambda policy: [mean(example, policy, workers) for example, workers in cells],
    )


if __name__ == "__main__":
    {"landscapes": landscapes, "examples": examples}[sys.argv[1]](*sys.argv[2:])

"""How long the dashboard takes to draw a problem of 100,000 candidates.

usage: dashboard.py COPPICE [--chain]

With --chain each candidate is the child of the one before, which takes minutes to store.
"""

import os
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

if len(sys.argv) < 2 or sys.argv[2:] not in ([], ["--chain"]):
    sys.exit(__doc__)
os.environ["COPPICE"] = os.path.abspath(sys.argv[1])
sys.path.append(str(Path(__file__).resolve().parents[1] / "end_to_end"))

from browser import Tab, chromium, serve
from harness import Workplace
from stranger import Api

CANDIDATES = 100_000
RUNS = 3
VIEWS = {"Overview": ("", ".funnel"), "Tree": ("/tree", ".facts")}
# Resolves to the time since navigation, in the frame after the picture and its neighbour appear.
WHEN_DRAWN = """(parts) => new Promise(function look(done) {
  const drawn = parts.every((part) => document.querySelector(part));
  requestAnimationFrame(() => (drawn ? done(performance.now()) : look(done)));
})"""


def fill(api, batch):
    """Each batch builds on those before: mostly on the best, and now and then on any."""
    api.submit(generators=[])
    rng = random.Random(1)
    scores, leaders = {}, []
    for start in range(1, CANDIDATES + 1, batch):
        requests = []
        for number in range(start, start + batch):
            if start == 1 or batch == 1:
                parent = start - 1
            else:
                parent = rng.choice(leaders) if rng.random() < 0.7 else rng.randrange(1, start)
            before = scores.get(parent, 0)
            scores[number] = before + rng.gauss(0.3 if batch == 1 else -0.5, 1) / (1 + before**2)
            request = {"problem": "p", "content": f"x = {number}\n"}
            request["parent_ids"] = [parent] if parent else []
            requests.append(request | {"imported": {"metrics": {"score": scores[number]}}})
        if batch == 1:
            assert api.SubmitCandidate(**requests[0]).candidate.id == start
        else:
            stored = api.SubmitCandidates({"candidate": each} for each in requests).outcomes
            assert stored[-1].candidate_id == number
            leaders = sorted([*leaders, *range(start, number + 1)], key=scores.get)[-200:]


def wait_until_quiet(browser):
    """A new window keeps Chromium busy for a while, whatever it shows."""
    session = browser.new_browser_cdp_session()
    before = 0
    for _ in range(40):
        time.sleep(0.5)
        processes = session.send("SystemInfo.getProcessInfo")["processInfo"]
        used = sum(each["cpuTime"] for each in processes)
        if abs(used - before) < 0.05:
            return
        before = used


def seconds_to_draw(browser, address, route, neighbour):
    """In a new tab, with nothing cached."""
    tab = Tab(browser, f"http://{address}/")
    wait_until_quiet(browser)
    tab.visit(f"problems/p{route}")
    milliseconds = tab.page.evaluate(WHEN_DRAWN, [f"[data-drawn='{CANDIDATES}']", neighbour])
    tab.context.close()
    assert tab.complaints == []
    return milliseconds / 1000


def measure(coppice, browser):
    daemon, _ = serve(coppice)
    fill(Api(coppice.address), 1 if "--chain" in sys.argv else 500)
    print(f"| {CANDIDATES:,} candidates | Fresh daemon, s | Warm daemon, s |\n|---|---|---|")
    for title, view in VIEWS.items():
        cold, warm = [], []
        for _ in range(RUNS):
            daemon.terminate()
            daemon.wait()
            daemon, address = serve(coppice)
            cold.append(seconds_to_draw(browser, address, *view))
            warm.append(seconds_to_draw(browser, address, *view))
        print(f"| {title} | {statistics.median(cold):.2f} | {statistics.median(warm):.2f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chromium() as started:
        workplace = Workplace(Path(folder))
        try:
            measure(workplace, started)
        finally:
            workplace.close()

"""Kills a daemon and its workers under load and cuts their network; then leaves them in peace."""

import argparse
import json
import os
import random
import shutil
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

import gauges
import network
from billing_model import MOST_OUTPUT_TOKENS, PRICES, BillingModel
from checks import defects
from cluster import LEASE_TTL, Cluster
from figures import figures
from harness import SEED, VERIFIER, until
from plants import PLANTS, Plant
from recorded import Recorded
from witnesses import PATIENCE, Caller, Witnesses, trace

KILLS_PER_CUT = 10
MODEL = {"name": "scripted", "max_tokens": MOST_OUTPUT_TOKENS, **PRICES}
PROBLEMS = {
    "model": {
        "generators": [{"model": MODEL}],
        "stages": [{"command": {"argv": ["python3", "-IS", "verify.py", "{candidate}"]}}],
    },
    "outside": {"generators": [{"worker": "outside"}], "stages": [{"worker": "outside"}]},
}


class Soak:
    def __init__(self, folder, seed, plant):
        self.random = random.Random(seed)
        self.samples, self.kills, self.cuts = [], [], []
        self.heal_time = None
        network.build()
        self.model = BillingModel(network.ADDRESSES["hub"])
        self.cluster = Cluster(folder, self.model.url)
        self.plant = plant(self.cluster)
        self.owner = Caller(self.cluster, "owner")
        for member in self.cluster.members:
            member.start()
            until(member.is_ready)
        for name, parts in PROBLEMS.items():
            problem = {
                "name": name,
                "statement": "Raise x.",
                "candidate": {"seeds": ["seed.py"]},
                "budget": {"cost_usd": 1e6},
            }
            files = {"seed.py": SEED, "verify.py": VERIFIER}
            self.owner("SubmitProblem", problem=problem | parts, inline_files=files)
        self.witnesses = Witnesses(self.cluster)

    def tick(self, phase):
        self.witnesses.assert_alive()
        now = time.monotonic()
        if self.heal_time and now >= self.heal_time:
            network.heal()
            earlier = sum(cut["dropped"] for cut in self.cuts[:-1])
            self.cuts[-1]["dropped"] = network.dropped_packets() - earlier
            self.heal_time = None
        if not self.samples or now >= self.samples[-1]["time"] + 1:
            made = len(self.model.bills) + len(self.witnesses.verdicts)
            self.samples.append(gauges.sample(self.cluster, phase, made))
            if phase == "calm":
                self.plant.each_calm_second()

    def rest(self, seconds, phase="storm"):
        end = time.monotonic() + seconds
        self.wait(lambda: time.monotonic() >= end, phase, seconds + PATIENCE)

    def wait(self, condition, phase="storm", seconds=PATIENCE):
        until(lambda: self.tick(phase) or condition(), seconds)

    def await_load(self):
        """Until the model and the witnesses are at work again, so that no kill hits a lull."""
        bills, verdicts = len(self.model.bills), len(self.witnesses.verdicts)
        self.wait(lambda: len(self.model.bills) > bills and len(self.witnesses.verdicts) > verdicts)

    def cut(self):
        self.wait(lambda: self.heal_time is None)
        self.await_load()
        outlasts_leases = len(self.cuts) % 2 == 0
        factor = self.random.uniform(*((1.3, 3) if outlasts_leases else (0.1, 0.8)))
        host = self.random.choice(["east", "west", "hub"] if self.cuts else ["east", "west"])
        one_way = self.random.random() < 0.4
        network.cut(host, one_way)
        self.heal_time = time.monotonic() + factor * LEASE_TTL
        # In a cut of its own a lease runs out. In the others, processes are killed as well.
        alone = len(self.cuts) % 4 == 0
        self.cuts.append({"host": host, "one_way": one_way, "ttls": factor, "alone": alone})
        if alone:
            self.wait(lambda: self.heal_time is None)

    def kill(self, victim):
        if self.heal_time is None:
            self.await_load()
        self.rest(self.random.uniform(0, 0.6))
        if victim is self.cluster.daemon:
            self.plant.before_daemon_dies()
        aims, delay = self.random.random() < 0.5, self.random.uniform(0, 0.004)
        aimed = aims and victim.name.startswith("verify") and victim.await_sandbox(1)
        time.sleep(delay)
        victim.end(signal.SIGKILL)
        self.kills.append({"victim": victim.name, "aimed": aimed, "in_cut": bool(self.heal_time)})
        if victim is self.cluster.daemon:
            self.plant.while_daemon_is_down()
        time.sleep(self.random.uniform(0, 0.3))
        victim.start()

    def storm(self, kills):
        victims = []
        for number in range(kills):
            if number % KILLS_PER_CUT == min(kills, KILLS_PER_CUT) // 2:
                self.cut()
            if not victims:
                victims = [self.cluster.daemon] * 2 + self.cluster.workers
                self.random.shuffle(victims)
            self.kill(victims.pop())
            if (number + 1) % 20 == 0:
                print(f"{number + 1} kills, {len(self.model.bills)} answers", file=sys.stderr)
        self.wait(lambda: self.heal_time is None)
        self.wait(lambda: all(member.is_ready() for member in self.cluster.members))
        self.await_load()

    def summary(self, problem):
        return self.owner("GetSummary", problem=problem).summary

    def wind_down(self):
        """Lets all that is under way be recorded, and returns the evidence."""
        self.witnesses.stop_writing()
        for generator in self.cluster.of_role("generate"):
            # One that is told to stop tries once, and leaves the rest to its successor.
            generator.stop()
            while generator.undelivered():
                generator.start()
                until(lambda generator=generator: not generator.undelivered())
                generator.stop()
        until(lambda: not any(self.summary(name).counts.pending for name in PROBLEMS), PATIENCE)
        for verifier in self.cluster.of_role("verify"):
            verifier.stop()
        for name in PROBLEMS:
            self.owner("PauseProblem", problem=name)
        # The lease of a worker that was killed may have yet to run out.
        until(lambda: not any(each.leased for each in self.owner("ListWorkers").queues), PATIENCE)
        last = self.owner("GetCursor").cursor
        until(lambda: self.witnesses.events[-1][0] >= last, PATIENCE)
        self.witnesses.stop_reading()
        replay = [trace(item.event) for item in self.owner.once("StreamEvents", PATIENCE)]
        self.cluster.daemon.stop()
        patience = time.monotonic() + 10
        until(lambda: not gauges.strays() or time.monotonic() > patience)
        return {
            "kills": self.kills,
            "cuts": self.cuts,
            "refusals": self.witnesses.refusals,
            "lives": {member.name: member.lives for member in self.cluster.members},
            "bills": self.model.bills,
            "acknowledged": self.witnesses.candidates,
            "verdicts": self.witnesses.verdicts,
            "retries": sum(caller.retries for caller in self.witnesses.callers),
            "followed": self.witnesses.events,
            "resumptions": self.witnesses.resumptions,
            "replayed": replay,
            "samples": self.samples,
            "strays": gauges.strays(),
        }


def main():
    parser = argparse.ArgumentParser("tests/soak/run", description=__doc__)
    parser.add_argument("--kills", type=int, default=200, help="default: 200")
    parser.add_argument("--seed", type=int, help="for the victims, pauses and cuts")
    parser.add_argument("--calm", type=float, help="seconds of peace. Default: 1.5 for each kill")
    parser.add_argument("--out", type=Path, help="a new folder that keeps the database and logs")
    parser.add_argument("--plant", choices=PLANTS, help="a fault: exit 0 only if it is caught")
    options = parser.parse_args()
    calm = max(1.5 * options.kills, 4) if options.calm is None else options.calm
    if options.kills < 1 or calm < 4:
        parser.error("--kills must be 1 or more, and --calm 4 or more")
    seed = random.randrange(10**6) if options.seed is None else options.seed
    if options.out:
        options.out.mkdir(parents=True)
    folder = (options.out or Path(tempfile.mkdtemp(prefix="coppice-soak-"))).absolute()
    print(f"seed {seed}, in {folder}", file=sys.stderr)

    soak = Soak(folder, seed, PLANTS.get(options.plant, Plant))
    soak.storm(options.kills)
    soak.rest(calm, "calm")
    evidence = soak.wind_down()
    (folder / "evidence.json").write_text(json.dumps(evidence))

    recorded = Recorded(folder / "coppice.db")
    print("\n".join(figures(evidence, recorded)))
    found = defects(evidence, recorded)
    for check, lines in found.items():
        print(f"{check}: {len(lines)} DEFECTS" if lines else f"{check}: ok")
        for line in lines[:10]:
            print(f"  {line}")
    if options.plant:
        print(f"with the fault planted, these must fail: {', '.join(soak.plant.caught_by)}")
        found = {check: not found[check] for check in soak.plant.caught_by}
    failed = sum(map(bool, found.values()))
    print(f"{len(found) - failed} passed, {failed} failed")
    if not failed and not options.out:
        shutil.rmtree(folder)
    return int(failed > 0)


if __name__ == "__main__":
    try:
        status = main()
    except BaseException as error:
        status = error.code if isinstance(error, SystemExit) else traceback.print_exc() or 1
    sys.stdout.flush()
    # Not waiting for the witnesses. Every other process ends with the namespace.
    os._exit(status)

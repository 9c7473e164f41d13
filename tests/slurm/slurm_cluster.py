"""munged, slurmctld and a slurmd for each of two nodes, with all their files in one folder."""

import os
import socket
import subprocess
from collections import namedtuple
from pathlib import Path

from harness import Background, until

UNPACKED = Path(os.environ["SLURM_UNPACKED"])
PLUGINS = next(UNPACKED.glob("usr/lib/*/slurm-wlm"))
CPUS = 4
CONFIGURATION = """\
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
PluginDir={plugins}
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
SlurmdLogFile={folder}/steps-%n.log
JobCompType=jobcomp/filetxt
JobCompLoc={folder}/completed
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
MinJobAge=3600
GresTypes=gpu
NodeName=plain NodeAddr=127.0.0.1 Port=6821 CPUs={cpus}
NodeName=gpu NodeAddr=127.0.0.1 Port=6822 CPUs={cpus} Gres=gpu:2
PartitionName=main Nodes=plain Default=YES PriorityTier=1
PartitionName=urgent Nodes=plain PriorityTier=2
PartitionName=gpus Nodes=gpu
"""

Job = namedtuple("Job", "id name state node")


class SlurmCluster:
    def __init__(self, folder):
        self.folder = folder
        self.daemons = []
        programs = [UNPACKED / part for part in ("usr/bin", "usr/sbin", "bin", "sbin")]
        libraries = [PLUGINS, PLUGINS.parent, UNPACKED / "lib" / PLUGINS.parent.name]
        self.env = {
            "PATH": ":".join(map(str, [*programs, "/usr/bin:/bin:/usr/sbin:/sbin"])),
            "LD_LIBRARY_PATH": ":".join(map(str, libraries)),
            "SLURM_CONF": str(folder / "slurm.conf"),
        }
        assert not self("ip", "-brief", "link", "show", "up"), "start this with tests/slurm/run"
        socket.sethostname("localhost")
        self("ip", "link", "set", "lo", "up")
        # Slurm resolves no address on a host whose only one is 127.0.0.1.
        self("ip", "address", "add", "127.0.0.2/8", "dev", "lo")

        text = CONFIGURATION.format(folder=folder, plugins=PLUGINS, cpus=CPUS)
        (folder / "slurm.conf").write_text(text)
        # Slurm only counts the GPUs, so empty files will do.
        self("touch", "gpu0", "gpu1")
        (folder / "gres.conf").write_text(f"NodeName=gpu Name=gpu File={folder}/gpu[0-1]\n")
        self("mungekey", f"--keyfile={folder}/munge.key-file")
        files = ("key-file", "socket", "pid-file", "seed-file")
        self.start(
            "munged", "munged", "-Ff", *(f"--{name}={folder}/munge.{name}" for name in files)
        )
        self.wait((folder / "munge.socket").exists)
        self.start("slurmctld", "slurmctld", "-D")
        for node in ("plain", "gpu"):
            self.start(node, "slurmd", "-DN", node, "-d", UNPACKED / "usr/sbin/slurmstepd")
        self.wait(lambda: set(self("sinfo", "-hNo", "%T").split()) == {"idle"})

    def __call__(self, *argv):
        done = subprocess.run(argv, env=self.env, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def start(self, name, *argv):
        self.daemons.append(Background(argv, self.folder / f"{name}.log", env=self.env))

    def wait(self, condition):
        def holds():
            for daemon in self.daemons:
                assert daemon.poll() is None, daemon.log.read_text()
            return condition()

        until(holds)

    def jobs(self, states="PENDING,RUNNING,COMPLETING"):
        """One for each task of an array."""
        lines = self("squeue", "-hr", f"--states={states}", "-o", "%i|%j|%T|%N").splitlines()
        return [Job(*line.split("|")) for line in lines]

    def clear(self):
        self("scancel", "--user=root")
        self.wait(lambda: not self.jobs())

    def close(self):
        for daemon in reversed(self.daemons):
            daemon.terminate()
            daemon.wait()

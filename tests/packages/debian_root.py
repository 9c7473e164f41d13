"""A fresh Debian system in a folder, under systemd-nspawn."""

import contextlib
import os
import platform
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import ROOT, Background, until

KEPT = ROOT / "build-packages"
THIS_RELEASE = platform.freedesktop_os_release()["VERSION_CODENAME"]
# Its libraries have other names than Debian 12's, and it has a Docker with Compose.
LATER_RELEASE = "trixie"
USER = "tester"
ENVIRONMENT = [
    "PATH=/usr/sbin:/usr/bin:/sbin:/bin",
    "DEBIAN_FRONTEND=noninteractive",
    "COPPICE_SERVER=127.0.0.1:1",
    "OPENAI_BASE_URL=http://127.0.0.1:1/v1",
]
# nspawn covers parts of /proc. A real machine does not, and bubblewrap cannot start if they are.
# Some covers lie under others, hence two rounds.
UNCOVER = "for _ in 1 2; do umount -l $(grep -o ' /proc/[^ ]*' /proc/mounts) 2>/dev/null || :; done"
# Joins the cgroup $1 of the unified hierarchy $0. It hides any older hierarchies, which the systemd
# of later releases refuses.
IN_CGROUP = 'echo $$ >"$1/cgroup.procs" && mount --bind "$0" /sys/fs/cgroup && shift && exec "$@"'


def built(pattern):
    (path,) = (KEPT / "dist").glob(pattern)
    return path


def call(*argv, status=0, **options):
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    assert status in (None, done.returncode), f"{argv[-1]}\n{done.stdout}{done.stderr}"
    return (done.stdout + done.stderr if status else done.stdout).strip()


def bare_root(release):
    """Only what every Debian has. Do not change it."""
    path = KEPT / "roots" / release
    if not path.exists():
        part = path.with_suffix(".part")
        shutil.rmtree(part, ignore_errors=True)
        part.mkdir(parents=True)
        call("debootstrap", "--variant=minbase", release, part)
        call("chroot", part, "apt-get", "clean")
        part.rename(path)
    return path


@contextlib.contextmanager
def new_cgroup():
    hierarchy = call("findmnt", "--first-only", "-nt", "cgroup2", "-o", "TARGET")
    own = Path("/proc/self/cgroup").read_text().partition("0::")[2].strip()
    folder = tempfile.mkdtemp(prefix="coppice-test-", dir=hierarchy + own)
    try:
        yield hierarchy, folder
    finally:
        until(lambda: "populated 0" in Path(folder, "cgroup.events").read_text())
        for child, _, _ in os.walk(folder, topdown=False):
            os.rmdir(child)


class Debian:
    """Only `install` has the network. Everything else has a loopback of its own."""

    def __init__(self, path):
        self.path = path
        self.init = None

    @classmethod
    @contextlib.contextmanager
    def fresh(cls, release):
        with tempfile.TemporaryDirectory(prefix="coppice-") as folder:
            root = cls(Path(folder, "root"))
            call("cp", "-a", bare_root(release), root.path)
            root(f"useradd --create-home {USER}")
            yield root

    def copy(self, source):
        """Returns where it is inside."""
        call("cp", "-r", source, self.path / "srv")
        return f"/srv/{source.name}"

    def install(self, *packages):
        script = "apt-get update && apt-get install -y --no-install-recommends "
        script += "-o Dpkg::Options::=--force-unsafe-io " + " ".join(packages)
        with self._nspawn("--pipe", "--resolv-conf=copy-host", "--bind-ro=/etc/hosts") as argv:
            call(*argv, "env", *ENVIRONMENT, "sh", "-c", script)

    def __call__(self, script, user="root", status=0):
        """Runs it in that user's home. With `status=None` it may end in any way."""
        become = ["setpriv", "--reuid", user, "--regid", user, "--init-groups", "--reset-env"]
        words = [*become, "env", *ENVIRONMENT, "bash", "-euo", "pipefail", "-c", f"cd; {script}"]
        if self.init:
            return call("nsenter", "--all", "--target", self.init, *words, status=status)
        with self._nspawn("--pipe", "--private-network") as argv:
            return call(*argv, "sh", "-c", f'{UNCOVER}; exec "$@"', "-", *words, status=status)

    @contextlib.contextmanager
    def booted(self, *options):
        with (
            self._nspawn("--boot", "--private-network", "--console=passive", *options) as argv,
            Background(argv, self.path.parent / "console", stdin=subprocess.DEVNULL) as nspawn,
        ):
            try:
                find = ["pgrep", "--parent", str(nspawn.pid), "--exact", "systemd"]
                self.init = until(lambda: call(*find, status=None))
                state = "systemctl is-system-running"
                until(lambda: self(state, status=None) in ("running", "degraded"))
                yield
            finally:
                self.init = None
                nspawn.terminate()

    @contextlib.contextmanager
    def _nspawn(self, *options):
        calls = "landlock_add_rule landlock_create_ruleset landlock_restrict_self"
        # Docker changes the settings of its network.
        writable = "network" if "--private-network" in options else "no"
        with new_cgroup() as cgroup:
            yield [
                *("unshare", "--mount", "sh", "-c", IN_CGROUP, *cgroup),
                *("env", f"SYSTEMD_NSPAWN_API_VFS_WRITABLE={writable}"),
                *("systemd-nspawn", "--quiet", "--register=no", "--keep-unit", "--link-journal=no"),
                *(f"--directory={self.path}", f"--system-call-filter={calls}", *options),
            ]

"""Stands in for a kubelet: runs a pod's containers with their user, variables and mounts.

The image is this machine's system with the built binary. Resource limits, seccomp profiles and
network policies are not applied.
"""

import base64
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

from harness import BINARY, ROOT, Background

DOCKERFILE = (ROOT / "deploy/docker/Dockerfile").read_text()
ENTRYPOINT = json.loads(re.search(r"^ENTRYPOINT (.*)", DOCKERFILE, re.M)[1])
PROGRAMS = [
    (BINARY, "/usr/local/bin/coppice"),
    *re.findall(r"^COPY (deploy/\S+) (/usr/local/bin/\S+)", DOCKERFILE, re.M),
]


def secret_files(cluster, name):
    data = cluster.get("secret", name).get("data", {})
    return {key: base64.b64decode(value) for key, value in data.items()}


class LocalPod:
    def __init__(self, cluster, pod, folder):
        """`folder` keeps the claimed volumes, from one pod to the next."""
        self.cluster, self.spec, self.metadata = cluster, pod["spec"], pod["metadata"]
        self.folder = folder / self.metadata["uid"]
        self.folder.mkdir()
        self.volumes = {v["name"]: self._volume(v, folder) for v in self.spec["volumes"]}
        services = " ".join(s["metadata"]["name"] for s in cluster.get("services")["items"])
        (self.folder / "hosts").write_text(f"127.0.0.1 localhost {services}\n")
        (self.container,) = self.spec["containers"]
        self.init_log = ""
        for container in self.spec.get("initContainers", []):
            done = self._run(container, self._command(container))
            assert done.returncode == 0, done.stderr
            self.init_log += done.stdout + done.stderr
        argv = self._argv(self.container, self._command(self.container))
        self.process = Background(argv, self.folder / "log")

    def exec(self, *words):
        return self._run(self.container, words)

    def passes(self, probe):
        return self.exec(*self.container[probe]["exec"]["command"]).returncode == 0

    def stop(self):
        """Returns the exit status after SIGTERM."""
        if self.process.poll() is None:
            pid = self.process.pid
            os.kill(int(Path(f"/proc/{pid}/task/{pid}/children").read_text()), signal.SIGTERM)
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()

    def _volume(self, volume, claims):
        claim = volume.get("persistentVolumeClaim")
        path = claims / claim["claimName"] if claim else self.folder / volume["name"]
        path.mkdir(exist_ok=True)
        group = self.spec["securityContext"]["fsGroup"]
        shutil.chown(path, group=group)
        path.chmod(0o2775)
        if secret := volume.get("secret"):
            for name, content in secret_files(self.cluster, secret["secretName"]).items():
                (path / name).write_bytes(content)
                (path / name).chmod(secret["defaultMode"])
        return path

    def _variables(self, container):
        variables = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": "/data"}
        for source in container.get("envFrom", []):
            files = secret_files(self.cluster, source["secretRef"]["name"])
            variables |= {name: value.decode() for name, value in files.items()}
        for entry in container.get("env", []):
            if "valueFrom" in entry:
                field = entry["valueFrom"]["fieldRef"]["fieldPath"].removeprefix("metadata.")
                variables[entry["name"]] = self.metadata[field]
            else:
                variables[entry["name"]] = entry["value"]
        return variables

    def _command(self, container):
        variables = self._variables(container)
        words = container.get("command", ENTRYPOINT) + container.get("args", [])
        return [re.sub(r"\$\((\w+)\)", lambda found: variables[found[1]], word) for word in words]

    def _argv(self, container, command):
        argv = ["bwrap", "--unshare-pid", "--as-pid-1", "--proc", "/proc", "--dev", "/dev"]
        for path in filter(os.path.exists, ("/usr", "/bin", "/lib", "/lib64", "/etc")):
            argv += ["--ro-bind", path, path]
        argv += ["--ro-bind", self.folder / "hosts", "/etc/hosts", "--tmpfs", "/usr/local"]
        argv += ["--dir", "/usr/local/bin"]
        for source, path in PROGRAMS:
            argv += ["--ro-bind", ROOT / source, path]
        for mount in container["volumeMounts"]:
            kind, path = "--ro-bind" if mount.get("readOnly") else "--bind", mount["mountPath"]
            argv += ["--dir", os.path.dirname(path), kind, self.volumes[mount["name"]], path]
        if container["securityContext"].get("readOnlyRootFilesystem"):
            argv += ["--remount-ro", "/"]
        argv += ["--chdir", "/data", "--clearenv"]
        for name, value in self._variables(container).items():
            argv += ["--setenv", name, value]
        user = self.spec["securityContext"]
        argv += ["setpriv", f"--reuid={user['runAsUser']}", f"--regid={user['runAsGroup']}"]
        return [*argv, f"--groups={user['fsGroup']}", "--bounding-set=-all", *command]

    def _run(self, container, command):
        return subprocess.run(self._argv(container, command), capture_output=True, text=True)

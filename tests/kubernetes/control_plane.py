"""etcd, the API server and the controllers that make pods. There is no node."""

import contextlib
import json
import secrets
import subprocess

from harness import Background, until

SERVER = "https://127.0.0.1:6443"
CONTROLLERS = "deployment,replicaset,statefulset,serviceaccount,garbagecollector"


class ControlPlane:
    def __init__(self, folder):
        self.folder = folder
        self.config = f"--kubeconfig={folder}/kubeconfig"

    def try_kubectl(self, *words, input=None):
        argv = ["kubectl", self.config, f"--cache-dir={self.folder}/cache", *words]
        return subprocess.run(argv, input=input, capture_output=True, text=True)

    def kubectl(self, *words, input=None):
        done = self.try_kubectl(*words, input=input)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def get(self, *words):
        return json.loads(self.kubectl("get", *words, "-o", "json"))

    @contextlib.contextmanager
    def running(self):
        folder, token = self.folder, secrets.token_hex()
        (folder / "users").write_text(f"{token},admin,admin,system:masters\n")
        subprocess.run(["openssl", "genrsa", "-out", folder / "key"], check=True)
        authority = f"--certificate-authority={folder}/apiserver.crt"
        self.kubectl("config", "set-cluster", "test", f"--server={SERVER}", authority)
        self.kubectl("config", "set-credentials", "test", f"--token={token}")
        context = ("--cluster=test", "--user=test", "--namespace=coppice")
        self.kubectl("config", "set-context", "test", *context)
        self.kubectl("config", "use-context", "test")
        with contextlib.ExitStack() as stack:

            def start(*argv):
                process = stack.enter_context(Background(argv, folder / f"{argv[0]}.log"))
                stack.callback(process.kill)

            start(
                *("etcd", f"--data-dir={folder}/etcd", "--listen-peer-urls=http://127.0.0.1:2380"),
                *(
                    f"--{kind}-client-urls=http://127.0.0.1:2379"
                    for kind in ("listen", "advertise")
                ),
            )
            start(
                "kube-apiserver",
                "--etcd-servers=http://127.0.0.1:2379",
                "--bind-address=127.0.0.1",
                "--advertise-address=127.0.0.1",
                "--endpoint-reconciler-type=none",
                f"--cert-dir={folder}",
                f"--token-auth-file={folder}/users",
                "--authorization-mode=RBAC",
                f"--service-account-issuer={SERVER}",
                f"--service-account-key-file={folder}/key",
                f"--service-account-signing-key-file={folder}/key",
            )
            until(lambda: self.try_kubectl("get", "--raw=/readyz").stdout == "ok", 180)
            start(
                *("kube-controller-manager", self.config, f"--controllers={CONTROLLERS}"),
                *("--leader-elect=false", "--secure-port=0"),
            )
            yield self

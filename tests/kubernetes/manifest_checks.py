"""deploy/kubernetes: what an API server makes of it, and whether its pods work together."""

import http.client
import json
import os
import shutil
import socket
import ssl
import subprocess
from urllib.parse import urlsplit

import pytest
import yaml
from control_plane import ControlPlane
from harness import ROOT, STAGE, Workplace, until
from local_pod import LocalPod, secret_files

APPLY = ("apply", "--validate=strict", "--warnings-as-errors", "-f", "-")
POOLS = ("generator", "judge", "verifier", "gpu-verifier")


class Site:
    """A user's copy of the manifests, with every component."""

    def __init__(self, folder):
        self.folder, self.secrets = folder / "kubernetes", folder / "kubernetes/secrets"
        ignore = shutil.ignore_patterns("secrets")
        shutil.copytree(ROOT / "deploy/kubernetes", self.folder, ignore=ignore)
        self.make_secrets()
        (self.secrets / "models.env").write_text("OPENAI_BASE_URL=http://127.0.0.1:1/v1\n")
        self.as_shipped = self.objects()
        file = self.folder / "kustomization.yaml"
        components = {"components": ["keda", "gpu", "gpu-keda"]}
        file.write_text(json.dumps(yaml.safe_load(file.read_text()) | components))

    def make_secrets(self):
        subprocess.run([ROOT / "deploy/make-secrets", self.secrets], check=True)

    def objects(self, keda=False):
        text = subprocess.check_output(["kubectl", "kustomize", self.folder])
        return [o for o in yaml.safe_load_all(text) if o["apiVersion"].startswith("keda") == keda]


class Node:
    """Runs the pods that the controllers made."""

    def __init__(self, cluster, folder):
        self.cluster, self.folder, self.pods = cluster, folder, {}

    def start(self, name):
        label = "app.kubernetes.io/component" if name == "daemon" else "coppice/pool"
        (pod,) = until(lambda: self.cluster.get("pods", "-l", f"{label}={name}")["items"])
        local = self.pods[name] = LocalPod(self.cluster, pod, self.folder)
        if name == "daemon":
            until(lambda: local.passes("startupProbe") or local.process.poll() is not None)
            assert local.process.poll() is None, local.process.log.read_text()
        return local


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return Site(tmp_path_factory.mktemp("site"))


@pytest.fixture(scope="module")
def cluster(site, tmp_path_factory):
    with ControlPlane(tmp_path_factory.mktemp("cluster")).running() as cluster:
        for objects in site.as_shipped, site.objects():
            cluster.kubectl(*APPLY, input=yaml.dump_all(objects))
        yield cluster


@pytest.fixture
def node(cluster, tmp_path):
    node = Node(cluster, tmp_path)
    yield node
    for name, pod in reversed(node.pods.items()):
        pod.stop()
        print(name, pod.process.log.read_text())


@pytest.fixture
def owner(site, tmp_path):
    """A client outside the cluster, as after `kubectl port-forward`."""
    coppice = Workplace(tmp_path)
    coppice.env["COPPICE_SERVER"] = "127.0.0.1:7411"
    coppice.env["COPPICE_TLS_CA"] = str(site.secrets / "ca.crt")
    coppice.env["COPPICE_TOKEN_FILE"] = str(site.secrets / "owner.token")
    return coppice


def wanted_slots(site, cluster):
    """Returns a function that makes the request of KEDA's `metrics-api` scaler, for a pool."""
    named = {o["metadata"]["name"]: o["spec"] for o in site.objects(keda=True)}
    references = named["coppice"]["secretTargetRef"]
    given = {
        r["parameter"]: secret_files(cluster, r["name"])[r["key"]].decode() for r in references
    }
    context = ssl.create_default_context(cadata=given["ca"])
    (site.folder / "client.pem").write_text(given["cert"] + given["key"])
    context.load_cert_chain(site.folder / "client.pem")

    def ask(pool):
        settings = named[f"coppice-{pool}"]["triggers"][0]["metadata"]
        url = urlsplit(settings["url"])
        connection = http.client.HTTPConnection(url.netloc)
        plain = socket.create_connection(("127.0.0.1", url.port))
        connection.sock = context.wrap_socket(plain, server_hostname=url.hostname)
        with connection.sock:
            headers = {"Authorization": f"Bearer {given['token']}"}
            connection.request("GET", f"{url.path}?{url.query}", headers=headers)
            answer = connection.getresponse()
            assert answer.status == 200, answer.read()
            return int(json.load(answer)[settings["valueLocation"]])

    return ask


def test_every_pod_is_admitted_at_the_restricted_level(cluster):
    until(lambda: len(cluster.get("pods")["items"]) == 1 + len(POOLS))
    assert cluster.get("persistentvolumeclaim", "data-coppice-0")


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("allowPrivilegeEscalation: false", "allowPrivilegeEscalation: true", "PodSecurity"),
        ("readinessProbe", "readynessProbe", "unknown field"),
    ],
)
def test_the_server_would_refuse_a_mistake(site, cluster, right, wrong, complaint):
    spoilt = yaml.dump_all(site.objects()).replace(right, wrong)
    done = cluster.try_kubectl(*APPLY, "--dry-run=server", input=spoilt)
    assert done.returncode != 0 and complaint in done.stderr


def test_the_service_and_the_policies_select_the_right_pods(cluster):
    def pods(selector):
        terms = [f"{key}={value}" for key, value in selector.get("matchLabels", {}).items()]
        for term in selector.get("matchExpressions", []):
            terms.append(f"{term['key']} {term['operator'].lower()} ({','.join(term['values'])})")
        found = cluster.get("pods", "-l", ",".join(terms))["items"]
        return {pod["metadata"]["labels"].get("coppice/pool", "daemon") for pod in found}

    until(lambda: pods({}) == {"daemon", *POOLS})
    assert pods({"matchLabels": cluster.get("service", "coppice")["spec"]["selector"]}) == {
        "daemon"
    }
    policies = {p["metadata"]["name"]: p["spec"] for p in cluster.get("networkpolicies")["items"]}
    assert {name: pods(policy["podSelector"]) for name, policy in policies.items()} == {
        "coppice-deny-the-rest": {"daemon", *POOLS},
        "coppice-daemon": {"daemon"},
        "coppice-workers": set(POOLS),
        "coppice-models": {"generator", "judge"},
    }
    assert pods(policies["coppice-daemon"]["ingress"][0]["from"][0]["podSelector"]) == set(POOLS)
    assert pods(policies["coppice-workers"]["egress"][0]["to"][0]["podSelector"]) == {"daemon"}


@pytest.mark.skipif("KEDA_CRDS" not in os.environ, reason="$KEDA_CRDS is not set")
def test_kedas_definitions_accept_the_scaled_objects(site, cluster):
    cluster.kubectl("apply", "--server-side", "-f", os.environ["KEDA_CRDS"])
    cluster.kubectl("wait", "--for=condition=Established", "customresourcedefinitions", "--all")
    cluster.kubectl(*APPLY, input=yaml.dump_all(site.objects(keda=True)))


def test_each_pool_scales_by_its_own_slots(site, cluster):
    scaled = [o["spec"] for o in site.objects(keda=True) if o["kind"] == "ScaledObject"]
    assert len(scaled) == len(POOLS)
    for spec in scaled:
        pod = cluster.get("deployment", spec["scaleTargetRef"]["name"])["spec"]["template"]["spec"]
        slots = spec["triggers"][0]["metadata"]["targetValue"]
        assert f"--slots={slots}" in pod["containers"][0]["args"]


def test_demand_calls_for_each_pool_until_the_search_ends(site, cluster, node, owner):
    daemon = node.start("daemon")
    assert daemon.passes("readinessProbe") and daemon.passes("livenessProbe")
    wanted = wanted_slots(site, cluster)
    assert not any(map(wanted, POOLS))

    owner.problem(
        stages=[STAGE, STAGE | {"name": "b", "labels": ["gpu"]}], budget={"candidates": 9}
    )
    owner("submit", "p")
    # The seed goes through both stages before anything is generated.
    for pool in "verifier", "gpu-verifier", "generator":
        until(lambda pool=pool: wanted(pool))
        node.start(pool)
    node.start("judge")
    owner("watch")
    assert sum(candidate["status"] == "passed" for candidate in owner.export("p")) > 1
    assert not any(map(wanted, POOLS))

    for pool in POOLS:
        node.pods[pool].process.said("attached to coppice:7411 as coppice-" + pool)
        assert node.pods[pool].stop() == 0
    assert daemon.stop() == 0
    assert not daemon.passes("livenessProbe")


def test_a_candidate_cannot_read_its_workers_token(node, owner):
    node.start("daemon")
    path = "/secrets/access/token"
    assert node.start("verifier").exec("cat", path).returncode == 0
    seed = f"try:\n    open({path!r})\n    x = 1\nexcept PermissionError:\n    x = 2\n"
    owner.problem(seed)
    owner("submit", "p")
    assert until(lambda: owner.export("p")[0].get("score")) == 2


def test_a_new_secret_replaces_the_old_and_the_data_stays(site, cluster, node, owner):
    daemon = node.start("daemon")
    owner.problem()
    owner("submit", "p")
    old = (site.secrets / "owner.token").rename(owner.folder / "old.token")
    assert old.read_text() not in daemon.init_log
    assert daemon.stop() == 0

    site.make_secrets()
    cluster.kubectl(*APPLY, input=yaml.dump_all(site.objects()))
    # With no node the pod is never ready, so the controller does not replace it by itself.
    cluster.kubectl("delete", "pod", "coppice-0")
    daemon = node.start("daemon")
    owner("status", "p")
    assert "token" in owner("list", "--token-file", old, status=3).stderr
    assert daemon.exec("coppice", "backup", "/data/backup.db").returncode == 0

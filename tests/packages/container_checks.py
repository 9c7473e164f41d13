"""The image, built by Buildah from the .deb, and the compose file under a Docker of its own."""

import pytest
from debian_root import KEPT, LATER_RELEASE, THIS_RELEASE, Debian, bare_root, call
from harness import ROOT

EXAMPLE = "/usr/share/coppice/examples/bin_packing"
COMPOSE = "docker compose -f /srv/docker/compose.yaml"
SECRETS = "/srv/docker/secrets"


def build_image(store, archive):
    buildah = ["buildah", "--storage-driver=vfs", f"--root={store}/a", f"--runroot={store}/b"]
    # The base is the bare root, so that no registry is needed.
    base = call(*buildah, "from", "scratch")
    call(*buildah, "add", base, bare_root(THIS_RELEASE), "/")
    call(*buildah, "config", "--env=PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", base)
    call(*buildah, "commit", "--rm", base, "localhost/base")
    call(
        *buildah,
        *("build", "--isolation=chroot", "--pull-never", "--build-arg=BASE=localhost/base"),
        *(f"--build-context=package={KEPT / 'dist'}", "--tag=localhost/coppice"),
        *("--file=deploy/docker/Dockerfile", "."),
        cwd=ROOT,
    )
    call(*buildah, "push", "localhost/coppice", f"docker-archive:{archive}:coppice:latest")


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    with Debian.fresh(LATER_RELEASE) as root:
        build_image(tmp_path_factory.mktemp("images"), root.path / "srv/image.tar")
        root.install("systemd-sysv", "dbus", "docker.io", "docker-cli", "docker-compose", "openssl")
        root.copy(ROOT / "deploy/docker")
        root(f"rm -rf {SECRETS}; {root.copy(ROOT / 'deploy/make-secrets')} {SECRETS}")
        root(f"echo OPENAI_BASE_URL=http://127.0.0.1:1/v1 >{SECRETS}/models.env")
        with root.booted("--system-call-filter=add_key keyctl bpf"):
            root("docker load -i /srv/image.tar")
            yield root


@pytest.fixture(scope="module")
def stack(host):
    host(f"{COMPOSE} up --detach || ({COMPOSE} logs; false)")
    yield host
    host(f"{COMPOSE} down")


def test_the_image_runs_an_example_under_dockers_defaults(host):
    assert "passed" in host(f"docker run --rm coppice run {EXAMPLE} --candidates 10 --json")
    assert host("docker run --rm --entrypoint id coppice -u") == "10001"
    host("docker run --rm --entrypoint test coppice ! -e /etc/coppice")
    print(host("docker images coppice --format 'image: {{.Size}}'"))


def test_the_stack_carries_out_a_search_and_keeps_it(stack):
    inside = f"{COMPOSE} exec -T daemon coppice"
    stack(f"{inside} submit {EXAMPLE} --candidates 10; timeout 120 {inside} watch")
    assert stack(f"{COMPOSE} ps --format '{{{{.State}}}}'").split() == ["running"] * 4
    logs = stack(f"{COMPOSE} logs")
    assert not any(secret in logs for secret in stack(f"awk 1 {SECRETS}/*.token").split())
    stack(f"{COMPOSE} down; {COMPOSE} up --detach")
    assert '"passed"' in stack(f"{inside} show best --json")


def test_the_published_port_wants_tls_and_a_token(stack):
    mounts = " ".join(f"-v {SECRETS}/{name}:/{name}" for name in ("ca.crt", "owner.token"))
    client = f"docker run --rm --network host {mounts} coppice list --server 127.0.0.1:7411"
    stack(f"{client} --tls-ca /ca.crt --token-file /owner.token")
    assert "token" in stack(f"! {client} --tls-ca /ca.crt 2>&1")
    stack(f"! {client} --token-file /owner.token")


def test_a_new_secret_replaces_the_old(stack):
    stack(f"mv {SECRETS}/owner.token /srv/old.token; /srv/make-secrets {SECRETS}")
    stack(f"{COMPOSE} down; {COMPOSE} up --detach")
    client = f"docker run --rm --network host -v {SECRETS}/ca.crt:/ca.crt -v {{}}:/token coppice "
    client += "list --server 127.0.0.1:7411 --tls-ca /ca.crt --token-file /token"
    stack(client.format(f"{SECRETS}/owner.token"))
    assert "token" in stack(client.format("/srv/old.token"), status=3)

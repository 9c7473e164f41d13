"""The .deb in a fresh Debian: first with only what it depends on, then under systemd."""

import re

import pytest
from debian_root import THIS_RELEASE, UNCOVER, USER, Debian, built, call
from harness import ROOT, until

EXAMPLE = "/usr/share/coppice/examples/bin_packing"
WORKERS = [f"coppice-worker@{role}.service" for role in ("generate", "verify", "judge")]
UNITS = " ".join(["coppice.service", *WORKERS])
AS_ROOT = "export COPPICE_SERVER=unix:/run/coppice/socket;"
AS_OWNER = "export COPPICE_SERVER=127.0.0.1:7411 COPPICE_TOKEN_FILE=/etc/coppice/owner.token;"
FETCH = "python3 -c 'import sys, urllib.request as u; u.urlopen(sys.argv[1])' http://127.0.0.1:7412"


@pytest.fixture(scope="module")
def installed():
    with Debian.fresh(THIS_RELEASE) as root:
        root.deb = root.copy(built("*.deb"))
        root.install(root.deb)
        yield root


@pytest.fixture(scope="module")
def machine(installed):
    installed.install("systemd", "systemd-sysv", "systemd-standalone-sysusers-", "zsh")
    with installed.booted():
        installed(UNCOVER)
        assert installed("systemctl is-active coppice", status=None) == "inactive"
        installed(
            "echo OPENAI_BASE_URL=http://127.0.0.1:1/v1 | tee /etc/coppice/{generate,judge}.env"
        )
        installed(f"systemctl enable --now {UNITS}; usermod -aG coppice {USER}")
        answering(installed)
        yield installed


def answering(machine):
    until(lambda: machine(f"{AS_ROOT} coppice list >&2 && echo yes", status=None))


def main_process(machine, unit):
    return machine(f"systemctl show --value -p MainPID {unit}")


def search(machine, name):
    script = f"""{AS_OWNER} cp -r {EXAMPLE} {name}
        sed -i 's/^name: .*/name: {name}/; s/candidates: 200/candidates: 10/' {name}/problem.yaml
        coppice submit {name} >&2; timeout 120 coppice watch {name} >&2
        coppice show {name} best --json"""
    try:
        assert '"passed"' in machine(script, USER)
    except AssertionError:
        print(machine("journalctl -n 50 -u 'coppice*'"))
        raise


def test_lintian_finds_no_new_error():
    # It is not an upload to Debian: it has no changelog, and its maintainer has no mailbox.
    known = "--suppress-tags=no-changelog,bogus-mail-host"
    call("lintian", "--allow-root", "--fail-on=error", known, built("*.deb"))
    print(f"{built('*.deb').name}: {built('*.deb').stat().st_size / 1e6:.1f} MB")


@pytest.mark.parametrize("sandbox", ["", "--sandbox landlock"], ids=["bubblewrap", "landlock"])
def test_a_user_runs_an_example(installed, sandbox):
    script = f"cd $(mktemp -d); coppice run {EXAMPLE} --candidates 20 {sandbox} >&2; "
    script += f"coppice verify {EXAMPLE} coppice-out/bin-packing/best.py {sandbox}"
    assert re.search(r"result +passed", installed(script, USER))


def test_the_units_are_valid_and_confined(machine):
    assert machine(f"systemd-analyze verify {UNITS} 2>&1") == ""
    for unit, most in ("coppice", 15), ("coppice-worker@verify", 36):
        print(machine(f"systemd-analyze security --threshold={most} {unit} | tail -1"))


def test_zsh_finds_the_completion(machine):
    script = "zsh -c 'autoload compinit; compinit; echo $_comps[coppice]'"
    assert machine(script, USER) == "_coppice"


def test_the_units_carry_out_a_search(machine):
    search(machine, "first")
    machine(f"{FETCH}/healthz", USER)
    for unit in UNITS.split():
        assert machine(f"systemctl show --value -p NRestarts -p SubState {unit}") == "0\nrunning"


def test_the_verifier_can_use_landlock(machine):
    machine("echo COPPICE_FLAGS=--sandbox landlock >/etc/coppice/verify.env")
    machine("systemctl restart coppice-worker@verify")
    search(machine, "landlocked")


def test_other_users_are_kept_out(machine):
    machine("useradd --create-home other")
    assert "token" in machine("! coppice list --server 127.0.0.1:7411 2>&1", "other")
    assert "401" in machine(f"{FETCH}/metrics", "other", status=1)
    for user, path in [
        ("other", "/etc/coppice/owner.token"),
        (USER, "/var/lib/coppice/coppice.db"),
        ("coppice-generate", "/etc/coppice/verify.token"),
        ("coppice-generate", "/var/lib/coppice-verify"),
    ]:
        machine(f"test -e {path}")
        machine(f"test -r {path}", user, status=1)


def test_a_killed_daemon_comes_back(machine):
    killed = main_process(machine, "coppice")
    machine(f"kill -9 {killed}")
    until(lambda: main_process(machine, "coppice") not in ("0", killed))
    answering(machine)
    search(machine, "revived")


def test_an_upgrade_restarts_the_units_and_makes_no_token(machine):
    before = {unit: main_process(machine, unit) for unit in UNITS.split()}
    machine(f"mv /etc/coppice/owner.token /root; dpkg -i {machine.deb}")
    machine("test ! -e /etc/coppice/owner.token; mv /root/owner.token /etc/coppice")
    until(lambda: all(main_process(machine, u) not in ("0", was) for u, was in before.items()))
    answering(machine)
    search(machine, "upgraded")


def test_the_settings_turn_on_tls(machine):
    secrets = "/etc/coppice/tls"
    flags = f"--listen 0.0.0.0:7411 --tls-cert {secrets}/server.crt --tls-key {secrets}/server.key"
    machine(f"{machine.copy(ROOT / 'deploy/make-secrets')} {secrets}; chmod 755 {secrets}")
    machine(f"echo COPPICE_FLAGS={flags} >/etc/coppice/serve.env; systemctl restart coppice")
    try:
        answering(machine)
        machine(f"{AS_OWNER} coppice list --tls-ca {secrets}/ca.crt", USER)
    finally:
        machine("rm /etc/coppice/serve.env; systemctl restart coppice")


def test_a_purge_keeps_the_data(machine):
    search(machine, "kept")
    machine("dpkg --purge coppice; test ! -e /usr/bin/coppice")
    assert machine("systemctl list-units --no-legend --state=active 'coppice*'") == ""
    assert machine("find /etc/systemd -name 'coppice*'") == ""
    machine(f"dpkg -i {machine.deb}; systemctl start coppice")
    answering(machine)
    assert "kept" in machine(f"{AS_OWNER} coppice list", USER)

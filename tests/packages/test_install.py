"""`cmake --install`, into a staging folder."""

import os
import re
import subprocess
from pathlib import Path

import pytest

BUILD = os.environ.get("BUILD", Path(__file__).resolve().parents[2] / "build")
ENVIRONMENT = {"COPPICE_SERVER": "127.0.0.1:1", "OPENAI_BASE_URL": "http://127.0.0.1:1/v1"}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    stage = tmp_path_factory.mktemp("stage")
    for component in "program", "documentation":
        argv = ["cmake", "--install", BUILD, "--prefix", "/opt/c", "--component", component]
        subprocess.run(argv, env=os.environ | {"DESTDIR": str(stage)}, check=True)
    return stage / "opt/c"


def shell(prefix, script):
    env = ENVIRONMENT | {"PATH": f"{prefix}/bin:/usr/bin:/bin", "HOME": str(prefix)}
    return subprocess.check_output(["bash", "-c", script], cwd=prefix, env=env, text=True)


def test_the_installed_program_verifies_an_installed_example(prefix):
    example = "share/coppice/examples/bin_packing"
    printed = shell(prefix, f"coppice verify {example} {example}/best_fit.py")
    assert re.search(r"result +passed", printed)


def test_each_shell_gets_its_completion(prefix):
    for name, path in {
        "bash": "bash-completion/completions/coppice",
        "fish": "fish/vendor_completions.d/coppice.fish",
        "zsh": "zsh/site-functions/_coppice",
    }.items():
        script = (prefix / "share" / path).read_text()
        assert "coppice" in script and script == shell(prefix, f"coppice completion {name}")

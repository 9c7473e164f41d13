"""The wheel, in a later Debian that has Python and none of the libraries that built it."""

import re
import zipfile

import pytest
from debian_root import KEPT, LATER_RELEASE, USER, Debian, built, call
from harness import ROOT

SEARCH = """
import coppice
with coppice.serve("searches") as client:
    assert client.summaries() == []
print(coppice.run("/srv/bin_packing", candidates=10).best.status)
"""


@pytest.fixture(scope="module")
def installed():
    with Debian.fresh(LATER_RELEASE) as root:
        root.install("python3-venv")
        version = root("python3 -c 'import platform; print(platform.python_version())'")
        download = ["download", "--only-binary=:all:", f"--python-version={version}"]
        call(KEPT / "wheel-tools/bin/pip", *download, "-d", root.path / "srv", built("*.whl"))
        root("python3 -m venv venv; venv/bin/pip install --no-index /srv/*.whl", USER)
        root.copy(ROOT / "examples/bin_packing")
        yield root


def test_the_command_runs_an_example_with_landlock(installed):
    script = "export COPPICE_SANDBOX=landlock; . venv/bin/activate; "
    script += "coppice run /srv/bin_packing --candidates 20 --out out >&2; "
    script += "coppice verify /srv/bin_packing out/best.py"
    assert re.search(r"result +passed", installed(script, USER))


def test_the_api_runs_an_example_with_bubblewrap(installed):
    installed.install("bubblewrap")
    # The environment is not active, so the command is not on the PATH.
    assert installed(f"venv/bin/python -c '{SEARCH}'", USER) == "passed"


def test_it_holds_the_licences_of_its_libraries():
    names = zipfile.ZipFile(built("*.whl")).namelist()
    assert any(re.search(r"\.libs/libgrpc\+\+", name) for name in names)
    assert any(re.search(r"/licenses/libgrpc\+\+", name) for name in names)
    print(f"{built('*.whl').name}: {built('*.whl').stat().st_size / 1e6:.1f} MB")

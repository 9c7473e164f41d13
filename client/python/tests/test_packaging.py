import importlib.metadata
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

from support import BINARY, ROOT, example

PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]


def run(*argv, **options):
    done = subprocess.run(argv, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def lend(distribution, site):
    """Links what is installed here into a new environment, so that pip needs no network."""
    found = importlib.metadata.distribution(distribution)
    for top in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
        (site / top).symlink_to(found.locate_file(top))


def test_a_wheel_runs_the_quick_start_outside_the_checkout(tmp_path):
    made = shutil.ignore_patterns("messages.py", "*.binpb", "__pycache__", ".*")
    for part in ("proto", "client/python"):
        shutil.copytree(ROOT / part, Path("checkout", part), ignore=made)
    run(*PIP, "wheel", "--no-index", "--no-deps", "--no-build-isolation", "checkout/client/python")
    shutil.rmtree("checkout")

    venv.create("venv", symlinks=True)
    (site,) = Path("venv/lib").glob("python*/site-packages")
    for distribution in ("grpcio", "protobuf", "typing_extensions"):
        lend(distribution, site)
    python = str(tmp_path / "venv/bin/python")
    run(*PIP, "--python", python, "install", "--no-index", *Path().glob("coppice-*.whl"))
    assert (site / "coppice/py.typed").exists()
    assert not Path("venv/bin/coppice").exists()

    quick_start = example("Quick start")
    assert len(quick_start.splitlines()) <= 10
    Path("bin").mkdir()
    Path("bin/coppice").symlink_to(BINARY)
    env = {name: value for name, value in os.environ.items() if name != "COPPICE"}
    env |= {"PATH": f"{tmp_path}/bin:/usr/bin:/bin", "PYTHONPATH": ""}
    printed = run(python, "-c", quick_start, env=env)
    seed_score = -1.665
    assert float(printed.split()[0]) > seed_score

    Path("bin").rename(site / "coppice/bin")
    assert run(python, "-c", quick_start, env=env) == printed


def test_stubs_that_a_user_makes_work_beside_the_package(processes):
    protos = (ROOT / "proto").glob("coppice/v1/*.proto")
    run(sys.executable, "-m", "grpc_tools.protoc", f"-I{ROOT}/proto", "--python_out=.", *protos)
    script = processes.python("import coppice.v1.task_pb2; coppice.Client")
    assert script.wait() == 0, script.log()

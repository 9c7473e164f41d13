"""The sandbox that needs no namespaces, and the way to it."""

import json
import shutil
import socket
import subprocess
import uuid

import pytest
from harness import BINARY, STAGE, processes_with


@pytest.fixture(autouse=True)
def landlock(coppice):
    coppice.env["COPPICE_SANDBOX"] = "landlock"
    coppice.problem()
    done = subprocess.run(
        [BINARY, "verify", "p", "p/seed.py"],
        cwd=coppice.folder,
        env=coppice.env,
        capture_output=True,
    )
    if b"Landlock needs Linux" in done.stderr:
        pytest.skip("this kernel has no Landlock")


def succeeded(coppice, attempts, *words):
    """The names of those lines of Python that raise no OSError in a candidate."""
    content = f"""import os, resource, socket
result = {{"score": 0}}
for name, line in {attempts!r}.items():
    try:
        exec(line)
        result[name] = 1
    except OSError:
        pass"""
    return set(coppice.verify(content, *words)["metrics"]) - {"score"}


def test_it_keeps_a_candidate_from_files_sockets_and_processes(coppice):
    secret = coppice.write("home/secret", "secret")
    coppice.env["OPENAI_API_KEY"] = "secret"
    bystander = coppice.start("serve", "--listen", "unix:daemon.sock")
    bystander.said("serving")
    path = str(coppice.folder / "daemon.sock")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        attempts = {
            "read": f"open('{secret}').read()",
            "list": f"os.listdir('{secret.parent}')",
            "write": f"open('{secret}.new', 'w')",
            "empty": f"os.truncate('{secret}.new', 0)",
            "attribute": f"os.setxattr('{secret}', 'user.note', b'1')",
            "problem": f"open('{coppice.folder}/p/seed.py')",
            "variables": f"open('/proc/{bystander.pid}/environ').read()",
            "limits": f"resource.prlimit({bystander.pid}, resource.RLIMIT_CORE)",
            "network": f"socket.create_connection({listener.getsockname()})",
            "unix": f"socket.socket(socket.AF_UNIX).connect('{path}')",
            "swap": "os.rename('../io', '../away'); os.rename('../away', '../io')",
        }
        assert succeeded(coppice, attempts) == set()
        assert succeeded(coppice, attempts, "--sandbox", "none") == set(attempts)
        coppice.problem(stages=[STAGE | {"network": True, "paths": [str(secret)]}])
        assert succeeded(coppice, attempts) == {"read", "network"}
    assert coppice.verify("import os; x = len(os.getenv('OPENAI_API_KEY', ''))")["score"] == 0


def test_a_hidden_folder_within_a_shown_one_stays_hidden(coppice):
    coppice.write("beside", "shown")
    coppice.problem(stages=[STAGE | {"paths": [str(coppice.folder)]}])
    attempts = {name: f"open('{coppice.folder}/{name}')" for name in ("beside", "p/verify.py")}
    assert succeeded(coppice, attempts) == {"beside"}


def test_ordinary_programs_work(coppice):
    content = """import asyncio, multiprocessing, os, subprocess
open('a.c', 'w').write('int main() { return 7; }')
subprocess.run(['cc', 'a.c'], check=True)
asyncio.run(asyncio.sleep(0))
with multiprocessing.Pool(2) as pool:
    x = sum(pool.map(abs, [-1, -2])) + subprocess.run(['./a.out']).returncode"""
    assert coppice.verify(content)["score"] == 10


def test_a_variable_of_a_stage_acts_only_inside(coppice):
    coppice.problem(
        stages=[STAGE | {"env": ["LD_DEBUG=libs", f"LD_DEBUG_OUTPUT={coppice.folder}/x"]}]
    )
    coppice.verify("x = 1")
    assert not list(coppice.folder.glob("x.*"))


def test_limits_hold_and_nothing_outlives_the_command(coppice):
    mark = str(uuid.uuid4())
    coppice.problem(stages=[STAGE | {"timeout": "2s"}])
    content = f"""import os, time
os.system("setsid sh -c 'sleep 100; : {mark}' &")
time.sleep(100)"""
    assert coppice.verify(content, status=1)["failure"]["kind"] == "timeout"
    assert processes_with(mark) == []


def test_a_search_with_a_warm_stage_runs(coppice):
    function = "import runpy\ndef score(path):\n    return runpy.run_path(path)['x']\n"
    coppice.problem(files={"warm.py": function}, stages=[{"python": "warm.py:score"}])
    assert coppice.run("--candidates", 8)["counts"]["passed"] > 0


def test_the_want_of_a_unix_socket_is_named(coppice):
    coppice.write("c.py", "import multiprocessing.connection as c\nc.Listener()\nx = 1")
    assert "no Unix socket" in coppice("verify", "p", "c.py", status=1).stderr


def test_where_namespaces_are_off_doctor_names_the_cure(coppice):
    def doctor(sandbox):
        # As a user who is not root, since root needs no user namespace.
        user = [shutil.which("unshare"), "--map-user=1000", "--map-group=1000", "--keep-caps"]
        line = "echo 0 > /proc/sys/user/max_user_namespaces && exec "
        line += f'{shutil.which("setpriv")} --ambient-caps=-all --inh-caps=-all "$0" "$@"'
        argv = [*user, "sh", "-c", line, BINARY, "doctor", "p", "--json"]
        done = subprocess.run(
            [*argv, "--offline", "--sandbox", sandbox],
            cwd=coppice.folder,
            env=coppice.env,
            capture_output=True,
        )
        return done.returncode, json.loads(done.stdout)["checks"][0]["message"]

    status, said = doctor("bubblewrap")
    assert status == 3 and "sysctl" in said and "--sandbox landlock" in said
    status, said = doctor("landlock")
    assert status == 0 and "a user of its own" in said

"""The commands that people read, and the examples."""

import os
import pty
import re
import subprocess

import pytest
from harness import BINARY, ROOT, SEED
from scripted_model import fenced


def test_every_command_has_help_with_an_example(coppice):
    commands = re.findall(r"^  (\w+)  ", coppice("--help").stdout.split("Subcommands")[1], re.M)
    assert len(commands) >= 15
    for command in commands:
        assert f"coppice {command}" in coppice(command, "--help").stdout.split("Example:\n")[1]


def test_a_wrong_word_gets_the_nearest_right_one(coppice):
    assert "`status`" in coppice("staus", status=2).stderr
    assert "`--candidates`" in coppice("run", "p", "--candidate", 3, status=2).stderr
    coppice.write("p/problem.yaml", "statement: s\nstages:\n  - command: x\n    timout: 3s\n")
    error = coppice("run", "p", status=2).stderr
    assert re.search(r"p/problem.yaml:4: .*timout.*`timeout`", error)
    assert not (coppice.folder / "coppice-out").exists()


def test_init_writes_a_problem_that_improves(coppice):
    coppice("init", "p")
    assert "exists" in coppice("init", "p", status=2).stderr
    summary = coppice.run("--candidates", 30, "--seed", 1, "--workers", 1)
    assert summary["best"]["score"] < coppice.export()[0]["score"]


def test_tree_and_show_explain_the_winner_and_keep_text_as_text(coppice, model):
    coppice.problem()
    model.play(fenced(SEED.replace("1.0", "2  # \x1b[2J")), "Nothing.")
    coppice.run("--model", "m", "--candidates", 2, "--workers", 1)
    tree = coppice("tree", "--db", "out").stdout
    assert re.search(r"#2 passed 2.*best", tree) and "failed (no_edit)" in tree
    shown = coppice("show", "best", "--prompt", "--db", "out").stdout
    assert "-x = 1.0\n+x = 2" in shown and "verdict" in shown and "\x1b" not in shown
    assert coppice("show", "--content", "--db", "out").stdout == coppice.read("out/best.py")


def test_progress_is_live_on_a_terminal_and_plain_elsewhere(coppice):
    coppice.problem(budget={"time": "2s"})
    assert "\x1b" not in coppice("run", "p", "--out", "plain").stderr
    ours, theirs = pty.openpty()
    with subprocess.Popen([BINARY, "run", "p"], cwd=coppice.folder, env=coppice.env, stderr=theirs):
        os.close(theirs)
        screen = b""
        with pytest.raises(OSError), open(ours, "rb", buffering=0) as terminal:
            while True:
                screen += terminal.read(4096)
    assert b"\x1b[J" in screen and b" left" in screen


def test_bin_packing_scores_best_fit_and_refuses_nan(coppice):
    folder = ROOT / "examples/bin_packing"
    assert 4 < coppice.json("verify", folder, folder / "best_fit.py")["score"] < 7
    cheat = coppice.write("cheat.py", "def priority(item, room): return float('nan')")
    assert coppice.json("verify", folder, cheat, status=1)["failure"]["kind"] == "invalid"


@pytest.mark.parametrize(
    ("last", "passes"),
    [
        ("(0.1875, 0.9375, 0.0625)", True),
        ("(0.1875 - 2**-55, 0.9375, 0.0625)", False),
        ("(float('nan'), 0.5, 9)", False),
    ],
)
def test_circle_packing_has_no_tolerance(coppice, last, passes):
    circles = f"[(0.5, 0.5, 0.0)] * 24 + [(0.0625, 0.9375, 0.0625), {last}]"
    file = coppice.write("c.py", f"def pack(): return {circles}")
    candidate = coppice.json("verify", ROOT / "examples/circle_packing", file, status=1 - passes)
    assert candidate.get("score") == (0.125 if passes else None)


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("coppice ba", "backup ban"),
        ("coppice token ", "create list revoke"),
        ("coppice worker --sl", "--slots"),
        ("coppice worker --sandbox l", "landlock"),
        ("coppice worker --role=ve", "verify"),
        ("coppice worker --allow env,ne", "env,network"),
        ("coppice token create a --work=judge,g", "judge,generate"),
        ("coppice run ", ""),
    ],
)
def test_bash_completes_commands_flags_and_choices(coppice, line, offered):
    script = f"""coppice() {{ "$0" "$@"; }}; source <(coppice completion bash)
COMP_LINE='{line}' COMP_POINT={len(line)}; _coppice; echo "${{COMPREPLY[@]}}" """
    printed = subprocess.check_output(["bash", "-c", script, BINARY], env=coppice.env, text=True)
    assert sorted(printed.split()) == offered.split()


def test_a_stray_comma_in_a_problem_file_is_named(coppice):
    for text in (", statement: a\n", '{"statement": "a"},\n'):
        coppice.write("p/problem.yaml", text)
        assert "stray `,`" in coppice("run", "p", status=2).stderr

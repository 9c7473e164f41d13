"""`coppice try`, in a real git repository."""

import subprocess

import pytest
from small_repository import BREAKS, FILES, GOOD, OTHER, TEST, agent


@pytest.fixture
def attempt(coppice):
    coppice.repository(FILES)

    def run(*agents, more=(), test=TEST, **options):
        words = [word for each in agents for word in ("--agent", each)]
        words += ["--test", test, "-n", len(agents), *more]
        return coppice("try", "accept tabs", *words, **{"cwd": "repo"} | options)

    return run


def test_duplicates_vote_and_broken_patches_do_not(coppice, attempt):
    agents = [OTHER, GOOD, GOOD + "  # any space", BREAKS, BREAKS, BREAKS]
    done = attempt(*map(agent, agents))
    assert f"+    return {GOOD}" in done.stdout
    assert "was written by 2 of 3" in done.stderr and "test_spaces" in done.stderr
    assert coppice.git("status", "--porcelain", "--ignored") == ""
    coppice.git("apply", "--check", coppice.write("won.diff", done.stdout))


def test_when_all_break_the_tests_one_still_wins_and_it_says_so(attempt):
    done = attempt(agent(BREAKS), agent(BREAKS))
    assert BREAKS in done.stdout and "so all went on" in done.stderr


def test_it_starts_from_the_work_tree_and_applies_only_when_told(coppice, attempt):
    coppice.write("repo/words.py", FILES["words.py"] + "UNSAVED = 1\n")
    coppice.write("repo/new.txt", "untracked\n")
    careful = "grep -q UNSAVED words.py && test -f new.txt && " + agent(GOOD)
    done = attempt(careful, more=["--apply"], cwd="repo/tests")
    assert "+UNSAVED" not in done.stdout and "new.txt" not in done.stdout
    assert coppice.read("repo/words.py") == f"def split(line):\n    return {GOOD}\nUNSAVED = 1\n"
    assert coppice.git("diff", "--cached") == ""


def test_leftovers_stay_out_of_the_copies_and_the_diff(coppice, attempt):
    coppice.write("repo/out/old.txt", "ignored")
    coppice.write("repo/build/CMakeCache.txt", "not ignored")
    messy = (
        f"test ! -e out -a ! -e build && {agent(GOOD)} && {TEST} && mkdir out && echo x > out/new"
        " && cp /bin/true a.out && echo '# weaker' >> tests/test_words.py && git commit -qam done"
    )
    coppice.env |= {"GIT_AUTHOR_NAME": "a", "GIT_COMMITTER_NAME": "a", "EMAIL": "a@localhost"}
    done = attempt(messy)
    assert done.stdout.count("diff --git") == 1
    assert "`tests/test_words.py` is a test" in done.stderr


def test_agents_get_the_issue_and_the_login_and_tests_do_not(coppice, attempt):
    coppice.env["AGENT_LOGIN"] = "mine"
    told = 'grep -q "accept tabs" && echo "$COPPICE_ISSUE $AGENT_LOGIN" > told.txt'
    done = attempt(told, test='test -z "$AGENT_LOGIN"')
    assert "+accept tabs mine" in done.stdout and "breaks no test" in done.stderr


def test_the_tests_use_the_projects_own_environment(coppice, attempt):
    venv = ["/usr/bin/python3", "-m", "venv", "--without-pip", coppice.folder / "repo/.venv"]
    subprocess.run(venv, check=True)
    done = attempt(agent(BREAKS), agent(GOOD), test=f".venv/bin/{TEST}")
    assert GOOD in done.stdout and "1 passing" in done.stderr


def test_the_same_try_is_not_paid_for_twice(coppice, attempt):
    counted = f"echo >> {coppice.folder}/calls; {agent(GOOD)}"
    assert attempt(counted).stdout == attempt(counted).stdout
    assert coppice.read("calls") == "\n"
    attempt(counted, more=["--fresh"])
    assert coppice.read("calls") == "\n\n"


def test_no_patch_and_no_working_agent_are_told_apart(attempt):
    assert attempt("true", status=1).stdout == ""
    assert "no-such-agent" in attempt("no-such-agent", status=3).stderr
    assert "every agent failed" in attempt("false", status=3).stderr
    assert GOOD in attempt("false", agent(GOOD)).stdout


def test_weak_evidence_is_called_so(attempt):
    assert "no tests were run" in attempt(agent(GOOD), test="true").stderr
    assert "may have checked nothing" in attempt(agent(GOOD), test="false").stderr
    assert "did not finish: exit status 7" in attempt(agent(GOOD) + "; exit 7").stderr


def test_a_changed_link_is_named_as_left_out(coppice, attempt):
    (coppice.folder / "repo/link.py").symlink_to("words.py")
    done = attempt(agent(GOOD) + " && rm link.py && echo A= > .env.example")
    assert "`link.py` is a link" in done.stderr and "b/.env.example" in done.stdout


def test_a_folder_keeps_to_its_own_try(attempt):
    attempt(agent(GOOD), more=["--out", "../out"])
    assert "holds another try" in attempt(agent(OTHER), more=["--out", "../out"], status=2).stderr

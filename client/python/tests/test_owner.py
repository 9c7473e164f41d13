import coppice
import pytest
from support import settled, submit, until


def test_decisions(client):
    @coppice.verifier
    def number(content):
        x = float(content.split()[-1])
        return {"score": x, "valid": x < 9, "approach": "big" if x > 2 else "small"}

    search = submit(client, seeds=["x = 1", "x = 2"])
    ann = search.owner("ann")
    with number.start(client):
        settled(search, ann.add("x = 3", parent_ids=[2]).candidate_id)
        settled(search, ann.add("x = 9").candidate_id)
    assert ann.veto(2, descendants=True, why="it cheats").affected == 2
    assert search.best().id == 1
    ann.overrule(2, descendants=True)
    ann.ban("big")
    assert {each.name: each.state for each in search.approaches()}["big"] == "banned"
    assert search.best().id == 2
    ann.unban("big")
    ann.overrule(4, score=50)
    assert search.best().id == 4
    ann.pin(1)
    assert search.candidate(1).pinned
    ann.unpin(1)
    ann.note("Stay small.")
    assert "Stay small." in [each.message for each in search.memory().lessons() if each.pinned]
    ann.fork(3, "other")
    assert client.search("other").candidate(1).content == "x = 3"
    veto = search.decisions()[2]
    assert (veto.kind, veto.who, veto.why) == ("veto", "ann", "it cheats")


def test_choosing_and_signing_off(client, verifying):
    selection = {"by": "human", "sign_off": True}
    search = submit(client, seeds=["x = 1", "x = 2", "x = 3"], candidates=0, selection=selection)
    owner = search.owner()
    assert search.wait().awaits_person
    owner.choose(1)
    owner.reject()
    until(lambda: search.selection().state == "running")
    owner.choose(2)
    owner.approve()
    summary = search.wait()
    assert (summary.state, summary.best.id) == ("finished", 2)


def test_a_manual_task_is_answered_after_a_restart(client, daemon):
    search = submit(client, stages={"manual": {"instructions": "Weigh it."}})
    (waiting,) = until(search.tasks)
    search.owner("bob").take(waiting.id).release()
    assert search.owner("ann").take(waiting.id, term=3600).verification.content == "x = 1"
    daemon.restart()
    with pytest.raises(coppice.CoppiceError) as caught:
        search.owner("bob").take(waiting.id)
    assert caught.value.reason == "wrong_state"
    assert search.owner("ann").take(waiting.id).tell(0.8) == 1
    assert (search.best().score, search.tasks()) == (0.8, [])

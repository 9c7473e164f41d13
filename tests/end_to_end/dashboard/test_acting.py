"""The owner's actions in the dashboard."""

import re

from playwright.sync_api import expect
from scenes import ME, add, run_with_model, summary, view


def test_the_owner_steers_a_search(api, tab):
    api.submit(budget={"candidates": 5})
    first = add(api, 1)
    add(api, 2, parent=add(api, 3, parent=first))
    api.worker("ROLE_GENERATE").propose("x = 9", approach="guessing")
    verifier = api.worker("ROLE_VERIFY")
    verifier.score()
    page = tab.page
    tab.visit("problems/p/populations")

    tab.button("Pause").click()
    expect(tab.button("Resume")).to_be_visible()
    assert summary(api).pause_reason
    tab.button("Resume").click()
    expect(tab.button("Pause")).to_be_visible()
    assert not summary(api).pause_reason
    tab.act("Raise budget", {"Calls": 50})
    assert summary(api).budget.candidates == 50

    tab.act("Ban", ME | {"Why": "it is luck"})
    expect(tab.card("Approaches")).to_contain_text("guessingBanned")
    assert summary(api).best.id == 2
    tab.act("Unban")
    assert summary(api).best.id == 4

    tab.visit("problems/p/candidates/2")
    tab.act("Veto", {"Also all that is built on it": True})
    assert summary(api).counts.vetoed == 3
    tab.act("Lift veto", {"Also from all others": True})
    assert summary(api).counts.vetoed == 0
    tab.act("Pin")
    expect(tab.button("Unpin")).to_be_visible()

    api.SubmitCandidate(problem="p", content="x = 7")
    verifier.report(verifier.acquire(), verdict={"failure": {"kind": "FAILURE_KIND_TIMEOUT"}})
    tab.visit("problems/p/candidates/5")
    tab.act("Overrule", {"Score": 70})
    assert summary(api).best.score == 70

    tab.visit("problems/p/memory")
    tab.button("Add note").click()
    page.get_by_role("dialog").get_by_label("Note").fill("long " * 300)
    page.get_by_role("dialog").locator("button.primary").click()
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text(re.compile("1,?000"))
    tab.button("Cancel").click()
    tab.act("Add note", {"Note": "Try primes."})
    lesson = page.get_by_role("article").filter(has_text="Try primes.")
    expect(lesson).to_contain_text("Pinned")
    tab.button("Retire", lesson).click()
    expect(lesson).to_have_count(0)

    tab.visit("problems/p/decisions")
    kinds = ["Note", "Overrule", "Pin", "Overrule", "Veto", "Unban", "Ban"]
    expect(tab.card("Record").locator("td > strong")).to_have_text(kinds)
    decisions = api.ListDecisions(problem="p").decisions
    assert {each.who for each in decisions} == {"owner"}
    assert decisions[0].why == "it is luck"


def test_an_action_whose_answer_was_lost_is_carried_out_once(api, tab):
    api.submit()
    tab.visit("problems/p")
    tab.page.route("**/Decide", lambda route: (route.fetch(), route.abort()), times=1)
    tab.button("Add note").click()
    dialog = tab.page.get_by_role("dialog")
    dialog.get_by_label("Note").fill("Once.")
    dialog.get_by_label("Your name").fill("owner")
    tab.button("Add note", dialog).click()
    expect(dialog).to_contain_text("did not answer")
    tab.button("Add note", dialog).click()
    expect(dialog).to_have_count(0)
    assert len(api.ListDecisions(problem="p").decisions) == 1


def test_a_person_writes_measures_chooses_and_signs_off(api, tab):
    api.submit(
        generators=[{"manual": {}}],
        stages=[{"name": "lab", "manual": {"instructions": "Weigh it."}}],
        selection={"by": [{"human": {}}], "sign_off": True},
        budget={"candidates": 3},
    )
    page = tab.page

    def answer(title, fields):
        row = tab.card("Waiting for you").get_by_role("row").filter(has_text=title).first
        row.get_by_role("link", name="Answer").click()
        for label, value in (fields | ME).items():
            field = page.get_by_label(label)
            field.check() if value is True else field.fill(value)
        tab.button("Submit answer").click()
        expect(tab.card("Record")).to_be_visible()

    tab.visit()
    page.get_by_role("link", name="1 task needs a person").click()
    page.get_by_role("link", name="Answer").click()
    tab.act("Take for later", ME)
    assert api.ListTasks(problem="p").tasks[0].holder == "owner"
    tab.act("Give back")
    assert api.ListTasks(problem="p").tasks[0].holder == ""
    page.go_back()

    results = [
        {"score": "1.5", "Further metrics": "grams = 12"},
        {"score": "2.5"},
        {"It is not valid": True, "Feedback": "it melted"},
    ]
    for x, result in enumerate(results, 1):
        answer("Write a candidate", {"The whole candidate": f"x = {x}"})
        answer(f"stage lab#{x}", result)
    first, _, third = api.ListCandidates(problem="p", include_content=True).candidates
    assert (first.content, dict(first.metrics)) == ("x = 1\n", {"score": 1.5, "grams": 12})
    assert third.failure.message == "it melted"

    answer("Choose between two", {"Choose #1": True, "Why": "it is lighter"})
    expect(tab.card("Selection 1")).to_contain_text("owner chose #1: it is lighter")
    tab.act("Reject")
    answer("Confirm the only finalist", {"Choose #2": True})
    expect(tab.card("Selection 2")).to_contain_text("#2 Winner")
    tab.act("Approve")
    expect(page.locator(".heading")).to_contain_text("Finished")
    assert (summary(api).best.id, summary(api).best.unapproved) == (2, False)


def test_a_database_is_signed_off_through_view(coppice, model, tab):
    run_with_model(coppice, model, status=4, selection={"by": ["score"], "sign_off": True})
    view(coppice, tab, "--write")
    tab.visit("problems/p")
    tab.page.get_by_role("link", name="Decide").click()
    tab.act("Approve", ME)
    assert coppice.json("status", "--db", "out")["state"] == "finished"

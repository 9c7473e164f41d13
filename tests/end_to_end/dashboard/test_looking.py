"""The dashboard's views, in Chromium against a real daemon."""

import random
import re
import threading

from browser import serve
from harness import program, until
from playwright.sync_api import expect
from scenes import add, run_with_model, view
from scripted_model import fenced


def test_each_view_of_a_finished_run(coppice, model, tab):
    selectors = ["confirm", "tournament", {"vote": {"votes": 3}}]
    run_with_model(coppice, model, selection={"by": selectors})
    view(coppice, tab)
    page = tab.page
    tab.visit()
    expect(page.get_by_role("listitem")).to_contain_text(re.compile("Finished.*5#5.*4 of 4"))

    page.get_by_role("link", name="p", exact=True).click()
    tab.drawn(3)
    expect(tab.card("Best score")).to_contain_text("#5 · +4 from 1")
    expect(tab.card("Trend")).to_contain_text("Converging")
    expect(tab.card("Why #5 won")).to_contain_text(re.compile("Vote: .*Leap ahead"))
    expect(tab.card("Funnel")).to_contain_text(re.compile("lost: no edit.*lost: crash.*Passed2"))
    expect(tab.card("Yield").get_by_role("row").nth(1)).to_have_text("m450%2$0.44$0.22")
    tab.button("Money").click()
    page.reload()
    expect(tab.button("Money")).to_have_attribute("aria-pressed", "true")
    expect(tab.button("Add note")).to_be_disabled()
    expect(tab.button("Add note")).to_have_attribute("title", re.compile("view --write"))

    tab.visit("problems/p/tree")
    tab.drawn(3)
    expect(tab.card("Tree")).to_contain_text("2 folded")
    page.get_by_label("Show failed branches").check()
    tab.drawn(5)

    tab.visit("problems/p/candidates?status=failed")
    expect(page.locator("tbody tr")).to_contain_text(["No edit", "division by zero"])
    page.get_by_role("link", name="#3").click()
    page.get_by_role("link", name="See the verdicts").click()
    expect(tab.card("Details")).to_contain_text(re.compile("Standard error.*Traceback"))

    tab.visit("problems/p/candidates/5")
    expect(page.locator(".hljs-number")).to_have_text("5")
    reason = coppice.export()[4]["expansion"]["reason"]
    expect(tab.card("Origin")).to_contain_text(reason, ignore_case=True)
    tab.button("Diff").click()
    expect(page.locator(".removed, .added")).to_have_text(["x = 1.0", "x = 5"])
    page.get_by_label("Against").fill("2")
    tab.button("Compare").click()
    expect(page.locator(".removed, .added")).to_have_text(["x = 2", "x = 5"])
    tab.button("Prompt").click()
    expect(page.locator("pre").last).to_contain_text("Idea: Leap ahead")
    sent = [message["content"] for message in model.requests[3]["messages"]]
    assert page.locator("pre").all_text_contents()[:-1] == sent

    tab.visit("problems/p/selections")
    winner = tab.card("Selection 1").locator("tbody tr").first
    expect(winner).to_contain_text(re.compile("#5 Winner.*2 votes.*±"))
    expect(tab.card("Trials")).to_contain_text("it has merit")
    tab.visit("problems/p/memory")
    expect(tab.card("Lessons")).to_contain_text("division by zero")
    expect(tab.card("Failures as feedback")).to_contain_text("Crash in stage-1")
    tab.visit("problems/p/setup")
    expect(tab.card("Settings")).to_contain_text('"policy": "best_of_n"')

    page.set_viewport_size({"width": 380, "height": 700})
    for route, card in {"": "Funnel", "/candidates/5": "Origin", "/selections": "Trials"}.items():
        tab.visit(f"problems/p{route}")
        expect(tab.card(card)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 380


def test_populations_show_the_grid_the_front_and_bans(api, tab):
    axes = [{"metric": name, "bins": 3, "min": 0, "max": 3} for name in ("a", "b")]
    api.submit("grid", search={"features": axes, "islands": 1}, approaches={"banned": ["luck"]})
    api.submit("front", objective={"others": [{"metric": "a", "goal": "GOAL_MINIMIZE"}]})
    for problem in ("grid", "front"):
        for x, a, b in ((1, 0, 0), (3, 2, 2), (2, 2, 1)):
            add(api, x, problem=problem, a=a, b=b)
    tab.visit("problems/grid/populations")
    expect(tab.card("Populations")).to_contain_text("Island 1")
    cells = tab.card("Feature grid").locator(".cells > *")
    expect(cells).to_have_text(["", "", "3", "", "", "2", "1", "", ""])
    expect(tab.card("Approaches")).to_contain_text("luckBanned")
    tab.visit("problems/front/populations")
    tab.drawn(3)
    expect(tab.card("Members of front").get_by_role("link")).to_have_text(["#2", "#1"])


def test_empty_and_missing_things_say_so(api, tab):
    main = tab.page.get_by_role("main")
    tab.visit()
    expect(main).to_contain_text("No problems yet")
    tab.visit("problems/p")
    expect(main).to_contain_text("Not found")
    api.submit()
    for route, words in {
        "": "Nothing to plot yet",
        "/tree": "No candidates yet",
        "/candidates": "No candidate matches",
        "/candidates/7": "Not found",
        "/selections": "No selection yet",
        "/memory": "No lessons yet",
        "/decisions": "Nothing needs you",
        "/tasks/9": "This task is not open",
        "/candidates/%": "There is no such page",
    }.items():
        tab.visit(f"problems/p{route}")
        expect(main).to_contain_text(words)


def test_it_follows_a_search_and_its_workers(api, tab):
    api.submit()
    add(api, 1)
    tab.visit("problems/p")
    tab.drawn(1)
    api.worker("ROLE_GENERATE").propose("x = 8")
    expect(tab.card("Outcomes")).to_contain_text("1 pending")
    tab.page.get_by_role("link", name="Workers", exact=True).click()
    expect(tab.card("Queues")).to_contain_text("pVerifyA worker10")
    verifier = api.worker("ROLE_VERIFY")
    expect(tab.card("Attached workers")).to_contain_text(verifier.id["name"])
    tab.page.go_back()
    tab.drawn(1)
    verifier.score()
    tab.drawn(2)
    expect(tab.card("Best score")).to_contain_text("#2 · +7 from 1")


def test_it_recovers_from_a_restart_even_on_another_database(coppice, api, tab):
    api.submit()
    for x in (1, 2, 3):
        add(api, x)
    tab.visit("problems/p/tree")
    tab.drawn(3)
    coppice.started[0].kill()
    coppice.started[0].wait()
    banner = tab.page.get_by_text("The daemon does not answer")
    expect(banner).to_be_visible()
    tab.drawn(3)
    for file in coppice.folder.glob("daemon.db*"):
        file.unlink()
    serve(coppice, tab.url.split("/")[2])
    api.submit()
    add(api, 40)
    tab.drawn(1)
    expect(banner).to_have_count(0)
    expect(tab.card("Candidate #1").locator(".figure")).to_have_text("40")


def test_the_keyboard_is_enough(api, tab):
    api.submit()
    root = add(api, 1)
    add(api, 3, parent=root)
    add(api, 2, parent=root)
    page, keys = tab.page, tab.page.keyboard

    def tab_to(target):
        until(lambda: keys.press("Tab") or target.evaluate("it => it === document.activeElement"))

    tab.visit("problems/p")
    tab.drawn(3)
    keys.press("2")
    tab_to(page.get_by_role("application"))
    for key, reached in (("Right", 2), ("Left", 1), ("Right", 2), ("Down", 3)):
        keys.press(f"Arrow{key}")
        expect(page).to_have_url(re.compile(f"node={reached}$"))
        expect(tab.card(f"Candidate #{reached}")).to_be_visible()
    keys.press("+")
    expect(tab.button("Fit")).to_have_attribute("aria-pressed", "false")
    keys.press("0")
    expect(tab.button("Fit")).to_have_attribute("aria-pressed", "true")
    keys.press("Enter")
    expect(tab.card("Origin")).to_be_visible()
    tab_to(tab.button("Veto"))
    keys.press("Enter")
    tab_to(page.get_by_label("Your name"))
    keys.type("b2 w\n")
    expect(tab.button("Lift veto")).to_be_visible()
    assert api.ListDecisions(problem="p").decisions[0].who == "b2 w"

    keys.press("b")
    expect(page.get_by_role("heading", name="Candidate #2")).to_be_visible()
    keys.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Light or dark")
    keys.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    keys.press("t")
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_the_mouse_pans_zooms_and_picks(api, tab):
    api.submit()
    add(api, 3, parent=add(api, 2, parent=add(api, 1)))
    tab.visit("problems/p/tree")
    tab.drawn(3)
    mouse = tab.page.mouse
    box = tab.page.get_by_role("application").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    mouse.move(x, y)
    mouse.down()
    mouse.move(x + 60, y + 70)
    mouse.up()
    mouse.wheel(0, -300)
    mouse.move(x + 61, y + 71)
    expect(tab.page.locator(".tooltip")).to_have_text("#2 · 2")
    mouse.click(x + 60, y + 70)
    expect(tab.card("Candidate #2")).to_be_visible()

    tab.visit("problems/p")
    expect(tab.card("Progress").get_by_role("img")).to_have_attribute("data-drawn", "3")
    box = tab.page.locator(".u-over").bounding_box()
    x, y = box["x"] + box["width"] * 2 / 3, box["y"] + box["height"] / 2
    mouse.move(x - 100, y)
    mouse.down()
    mouse.move(x + 100, y, steps=3)
    mouse.up()
    expect(tab.button("Reset zoom")).to_be_visible()
    mouse.click(box["x"] + box["width"] / 2, y)
    expect(tab.page.get_by_role("heading", name="Candidate #2")).to_be_visible()


def test_a_wide_tree_keeps_its_ids_parents_and_scores(api, tab):
    api.submit()
    api.SubmitCandidates(
        {
            "candidate": {
                "problem": "p",
                "content": f"x = {x}",
                "imported": {"metrics": {"score": x}},
            }
        }
        for x in range(200)
    )
    add(api, -0.25, parent=150)
    tab.visit("problems/p/tree?node=201")
    tab.drawn(201)
    announced = tab.card("Tree").locator("[aria-live]")
    expect(announced).to_have_text("#201 · -0.25")
    tab.page.get_by_role("application").press("ArrowLeft")
    expect(announced).to_have_text("#150 · 149")


def test_a_patch_and_the_largest_candidates_can_be_read(api, tab):
    api.submit("patch", candidate={"kind": "CANDIDATE_KIND_PATCH"}, files={"a.txt": "-- old\n"})
    patch = "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n--- old\n+++ new\n"
    added = add(api, 1, problem="patch", content=patch)
    tab.visit(f"problems/patch/candidates/{added}")
    expect(tab.page.locator(".removed, .added")).to_have_text(["-- old", "++ new"])

    api.submit()
    lines = [f"x = {i}\n" for i in range(100_000)]
    add(api, 1, content="".join(lines))
    add(api, 2, content="".join(random.Random(1).sample(lines, len(lines))))
    tab.visit("problems/p/candidates/2")
    expect(tab.page.locator(".line")).to_have_count(2000)
    tab.page.get_by_text("Show more of 100,000 lines").click()
    expect(tab.page.locator(".line")).to_have_count(4000)
    tab.visit("problems/p/candidates/2?tab=diff&against=1")
    expect(tab.card("Details")).to_contain_text("They differ too much")


def test_a_run_that_ends_leaves_its_last_state_on_the_page(coppice, model, tab):
    watched = threading.Event()
    model.script = lambda _: watched.wait(120) and fenced(program(2))
    coppice.problem()
    run = coppice.start("run", "p", "--model", "m", "--candidates", 1)
    tab.url = run.said(r"dashboard +(http\S+)\n")[1]
    tab.visit("problems/p")
    tab.drawn(1)
    watched.set()
    assert run.wait() == 0
    expect(tab.page.get_by_text("The search has stopped")).to_be_visible()
    expect(tab.card("Why #2 won")).to_be_visible()

"""The dashboard in Chromium, against a real daemon."""

import base64
import random
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from browser import Tab, chromium, serve
from harness import program, until
from playwright.sync_api import expect
from scripted_model import fenced, prefer, shown
from stranger import Api

ME = {"Your name": "owner"}


@pytest.fixture(scope="module")
def shared_tab():
    with chromium() as browser:
        yield Tab(browser)


@pytest.fixture
def tab(coppice, shared_tab):
    shared_tab.url = f"http://{serve(coppice)[1]}/"
    yield shared_tab
    complaints = list(shared_tab.complaints)
    shared_tab.reset()
    assert complaints == []


@pytest.fixture
def api(coppice, tab):
    return Api(coppice.address)


def add(api, x, parent=None, content=None, problem="p", **metrics):
    return api.SubmitCandidate(
        problem=problem,
        content=content or f"x = {x}\n",
        parent_ids=[parent] if parent else [],
        imported={"metrics": {"score": x} | metrics},
    ).candidate.id


def summary(api):
    return api.GetSummary(problem="p").summary


def view(coppice, tab, *words):
    tab.url = coppice.start("view", "out", *words).said(r"dashboard +(http\S+)\n")[1]


def run_with_model(coppice, model, status=0, **settings):
    """#1 scores 1, #2 scores 2, #3 crashes, #4 is no answer, and #5 scores 5."""
    answers = [
        "Approach: doubling\nIdea: Double it\n" + fenced(program(2)),
        fenced(program("1 / 0")),
        "I cannot.",
        "Approach: leaping\nIdea: Leap ahead\n" + fenced(program(5)),
    ]

    def script(number):
        if shown(prompt := model.prompt(number - 1)):
            return prefer(prompt, lambda text: float(re.search(r"x = (\S+)", text)[1]))
        return answers[number - 1] if number <= len(answers) else "It is larger."

    model.script = script
    priced = {"model": {"name": "m", "input_price": 1000, "output_price": 1000}}
    coppice.problem(name="p", generators=[priced], search={"policy": "best_of_n"}, **settings)
    coppice.run("--candidates", 4, "--workers", 1, status=status)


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


MARKUP = "<img src=x onerror=alert(1)><b id=injected>\"'&amp;"
PAGE = "<script>alert(1)</script>" + MARKUP
DRAWING = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30" onload="alert(1)">'
    "<script>alert(1)</script></svg>"
)


def test_markup_stays_text(api, tab):
    name = MARKUP + "?%#"
    api.submit(name, statement=PAGE, candidate={"suffix": ".html"})
    prompt = [{"role": "user", "segments": [{"text": PAGE}]}]
    generator, verifier = api.worker("ROLE_GENERATE"), api.worker("ROLE_VERIFY")
    transcript = {"prompt": prompt, "reply": PAGE}
    generator.propose(PAGE + "\u202e", idea=PAGE, approach=MARKUP, transcript=transcript)
    files = {"a.html": PAGE, "b.svg": DRAWING, MARKUP: "\0"}
    verdict = {
        "metrics": {"score": 1, MARKUP: 2},
        "feedback": PAGE,
        "logs": {"out": PAGE, "err": PAGE},
        "artifacts": [
            {"name": file, "content": base64.b64encode(text.encode()).decode()}
            for file, text in files.items()
        ],
    }
    verifier.report(verifier.acquire(), verdict=verdict)
    generator.propose("other")
    verifier.report(verifier.acquire(), verdict={"failure": {"kind": 1, "message": PAGE}})

    page = tab.page
    tab.visit()
    page.get_by_role("link", name=name).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    start = page.url.split("#/")[1]
    for route, card, text in (
        ("candidates", "Candidates", PAGE),
        ("tree", "Candidate #1", PAGE),
        ("populations", "Approaches", MARKUP),
        ("memory", "Lessons", MARKUP),
        ("setup", "Statement", PAGE),
        ("candidates/1", "Details", PAGE + "⟨U+202E⟩"),
        ("candidates/1?tab=diff&against=2", "Details", PAGE),
        ("candidates/1?tab=verdicts", "Details", "Standard error" + PAGE),
        ("candidates/1?tab=prompt", "Details", "Reply" + PAGE),
        ("candidates/1?tab=artifacts", "Details", PAGE),
    ):
        tab.visit(f"{start}/{route}")
        expect(tab.card(card)).to_contain_text(text)
        assert page.locator("#injected, body script, img[src=x]").count() == 0
    expect(page.get_by_role("img", name="b.svg")).to_have_js_property("naturalWidth", 40)
    with page.expect_download() as download:
        tab.button("Download", page.get_by_role("article").filter(has_text="a.html")).click()
    assert download.value.path().read_text() == PAGE


class BlankPage(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()

    def log_message(self, *_):
        pass


TRY_EACH_WAY = """async (url) => {
  const outcome = (route, options) =>
    fetch(url + "api/v1/" + route, options).then((answer) => answer.text(), () => "");
  const pause = { method: "POST", body: '{"problem": "p"}' };
  const json = { headers: { "Content-Type": "application/json" } };
  const frame = Object.assign(document.createElement("iframe"), { src: url });
  await new Promise((done) => ((frame.onload = done), document.body.append(frame)));
  return [
    await outcome("ListProblems"),
    await outcome("PauseProblem", { ...pause, mode: "no-cors" }),
    await outcome("PauseProblem", { ...pause, ...json }),
  ];
}"""


def test_a_page_of_another_origin_can_neither_read_nor_act(api, tab):
    api.submit()
    with ThreadingHTTPServer(("127.0.0.1", 0), BlankPage) as other:
        threading.Thread(target=other.serve_forever, args=(0.02,), daemon=True).start()
        page = tab.page
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        other.shutdown()
    assert page.evaluate(TRY_EACH_WAY, tab.url) == ["", "", ""]
    assert page.frames[1].locator("#app").count() == 0
    assert not summary(api).pause_reason

    # The same calls succeed from the dashboard's own origin.
    tab.visit()
    answers = page.evaluate(re.sub(r".*frame.*\n", "", TRY_EACH_WAY), tab.url)
    assert "summaries" in answers[0] and summary(api).pause_reason

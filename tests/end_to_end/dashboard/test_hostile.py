"""Hostile text in the dashboard, and hostile pages beside it."""

import base64
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import expect
from scenes import summary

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

"""The system's Chromium, and the dashboard in one of its tabs."""

import contextlib
import os
import shutil

from playwright.sync_api import expect, sync_playwright

# The limit only keeps a broken test from hanging.
PATIENCE_MS = 90_000
WINDOW = {"width": 1280, "height": 800}
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@contextlib.contextmanager
def chromium(*flags):
    program = shutil.which("chromium")
    assert program, "`chromium` is not on the PATH. On Debian: apt-get install chromium"
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=[*QUIET, *flags])
        yield browser
        browser.close()


def serve(coppice, address="127.0.0.1:0", *words):
    """Starts a daemon, and returns it with the address of its dashboard."""
    if folder := os.environ.get("COPPICE_DASHBOARD"):
        coppice.env["COPPICE_DASHBOARD"] = folder
    daemon = coppice.serve("--http", address, *words)
    return daemon, daemon.said(r"HTTP on (\S+)\n")[1]


class Tab:
    """`complaints` gathers uncaught errors, breaches of the page's policy, and alerts."""

    def __init__(self, browser, url="", **options):
        usual = {"locale": "en-GB", "viewport": WINDOW}
        self.context = browser.new_context(**usual | options)
        self.context.set_default_timeout(PATIENCE_MS)
        self.page = self.context.new_page()
        self.url = url
        self.complaints = []
        self.page.on("pageerror", lambda error: self.complaints.append(error.stack))
        self.page.on("dialog", lambda dialog: (self.complaints.append("alert"), dialog.dismiss()))
        self.page.add_init_script(
            "addEventListener('securitypolicyviolation',"
            " (event) => reportError(new Error(event.violatedDirective)))"
        )

    def reset(self):
        """Makes it as good as new, which is seconds quicker than opening another."""
        self.page.evaluate("location.host && localStorage.clear()")
        self.page.goto("about:blank")
        self.page.unroute_all()
        self.page.set_viewport_size(WINDOW)
        self.complaints.clear()

    def visit(self, route=""):
        self.page.goto(f"{self.url}#/{route}")

    def card(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def drawn(self, count):
        """Waits until a plot or the tree shows so many candidates."""
        expect(self.page.locator("[data-drawn]")).to_have_attribute("data-drawn", str(count))

    def act(self, name, fields=None, within=None):
        """Opens an action's form, fills it in by its labels, and sends it."""
        self.button(name, within).click()
        dialog = self.page.get_by_role("dialog")
        for label, value in (fields or {}).items():
            field = dialog.get_by_label(label)
            field.check() if value is True else field.fill(str(value))
        dialog.locator("button.primary").click()
        expect(dialog).to_have_count(0)

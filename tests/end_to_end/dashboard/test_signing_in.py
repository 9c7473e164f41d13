"""The dashboard behind TLS and tokens."""

import base64
import hashlib
import re
import subprocess

import certificates
import pytest
from browser import Tab, chromium, serve
from playwright.sync_api import expect
from scenes import add, summary
from stranger import Api


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    return certificates.make(tmp_path_factory.mktemp("tls"))


@pytest.fixture(scope="module")
def browser(tls):
    """It trusts the daemon's key, and no other stranger's."""
    key = subprocess.check_output(["openssl", "pkey", "-in", tls.key, "-pubout", "-outform", "der"])
    digest = base64.b64encode(hashlib.sha256(key).digest()).decode()
    with chromium(f"--ignore-certificate-errors-spki-list={digest}") as opened:
        yield opened


class Site:
    """The test is the owner, by the Unix socket."""

    def __init__(self, coppice, browser, tls):
        self.coppice, self.browser, self.tabs = coppice, browser, []
        coppice.address = f"unix:{coppice.folder}/socket"
        _, address = serve(coppice, "127.0.0.1:0", "--tls-cert", tls.cert, "--tls-key", tls.key)
        self.url = f"https://{address}/"
        self.api = Api(coppice.address)

    def token(self, name, role, *words):
        return self.coppice("token", "create", name, "--role", role, *words).stdout.strip()

    def tab(self, secret=None):
        credentials = secret and {"username": "anyone", "password": secret}
        self.tabs.append(Tab(self.browser, self.url, http_credentials=credentials))
        return self.tabs[-1]

    def delete(self, name):
        self.coppice("pause", name)
        self.coppice("delete", name, "--yes")


@pytest.fixture
def site(coppice, browser, tls):
    site = Site(coppice, browser, tls)
    site.api.submit()
    add(site.api, 1)
    yield site
    for tab in site.tabs:
        tab.context.close()
        assert tab.complaints == []


def test_an_owner_is_named_and_acts(site):
    tab = site.tab(site.token("ada", "owner"))
    tab.visit("problems/p/candidates/1")
    expect(tab.page.get_by_title("Signed in as ada: owner")).to_be_visible()
    tab.act("Veto")
    assert site.api.ListDecisions(problem="p").decisions[-1].who == "ada"
    assert summary(site.api).counts.vetoed == 1


def test_a_reader_follows_the_search_and_cannot_act(site):
    tab = site.tab(site.token("bob", "reader"))
    tab.visit("problems/p")
    expect(tab.page.get_by_title("Signed in as bob: reader")).to_be_visible()
    expect(tab.page.get_by_text("Read-only", exact=True)).to_be_visible()
    expect(tab.button("Pause")).to_be_disabled()
    expect(tab.button("Pause")).to_have_attribute(
        "title", "Read-only. To act, sign in with an owner's token."
    )
    add(site.api, 2)
    tab.drawn(2)


def is_challenge(response):
    """The answer to a request for the page that makes a browser ask for a password."""
    return response.request.is_navigation_request() and response.status == 401


def test_the_browser_keeps_the_secret_until_its_user_signs_out(site):
    tab = site.tab()
    # As typing it into the prompt does, this leaves it with the browser.
    tab.url = site.url.replace("//", f"//anyone:{site.token('bob', 'reader')}@")
    tab.visit("problems/p")
    tab.drawn(1)
    tab.page.goto(f"{site.url}?again#/problems/p")
    tab.drawn(1)
    with tab.page.expect_response(is_challenge):
        tab.button("Sign out").click()


def test_a_wrong_secret_and_a_workers_get_no_page(site):
    for secret, why in [(site.token("w", "worker"), "needs reader"), ("x" * 40, "no token with")]:
        tab = site.tab(secret)
        with tab.page.expect_response(is_challenge):
            tab.visit("problems/p")
        expect(tab.page.locator("body")).to_contain_text(why)


def test_a_limited_token_follows_its_own_problems_alone(site):
    site.api.submit("ours", memory={"namespace": "lab"})
    tab = site.tab(site.token("cy", "owner", "--namespace", "lab"))
    tab.visit()
    expect(tab.page.get_by_title("Signed in as cy: owner in lab")).to_be_visible()
    names = tab.page.locator(".problem h2")
    expect(names).to_have_text(["ours"])
    site.api.submit("later", memory={"namespace": "lab"})
    expect(names).to_have_count(2)

    tab.visit("problems/ours")
    add(site.api, 1, problem="ours")
    tab.drawn(1)
    tab.visit("problems/p")
    expect(tab.page.get_by_role("alert")).to_contain_text(re.compile("Not allowed|Not found"))
    expect(tab.page.get_by_text("Live", exact=True)).to_be_visible()


def test_a_revoked_token_is_signed_out_and_shown_nothing_more(site):
    tab = site.tab(site.token("bob", "reader"))
    tab.visit("problems/p")
    tab.drawn(1)
    site.coppice("token", "revoke", "bob")
    expect(tab.page.get_by_role("alert")).to_contain_text("You are signed out")
    expect(tab.page.locator("[data-drawn], .caller")).to_have_count(0)
    with tab.page.expect_response(is_challenge):
        tab.button("Sign in").click()
    # Chromium may hang if it is closed while it answers a challenge.
    expect(tab.page.locator("body")).to_contain_text("BAD_TOKEN")


def test_an_owner_who_has_become_a_reader_is_told_so(site):
    secret = site.token("ada", "owner")
    tab = site.tab(secret)
    tab.visit("problems/p")
    tab.drawn(1)
    # The page is kept from learning of the change, as it is for some seconds anyway.
    known = tab.context.request.post(
        f"{site.url}api/v1/GetDaemon",
        headers={"Content-Type": "application/x-protobuf", "Authorization": f"Bearer {secret}"},
        ignore_https_errors=True,
    )
    tab.page.route("**/GetDaemon", lambda route: route.fulfill(response=known))
    site.token("ada", "reader", "--replace", "--secret-file", site.coppice.write("same", secret))
    with tab.page.expect_response("**/PauseProblem") as refused:
        tab.button("Pause").click()
    assert refused.value.status == 403
    message = refused.value.json()["error"]["message"]
    expect(tab.page.get_by_text(message)).to_be_visible()
    tab.page.unroute_all()
    expect(tab.button("Pause")).to_be_disabled()


def test_a_deleted_problem_goes_and_its_namesake_starts_afresh(site):
    for x in (2, 3):
        add(site.api, x)
    secret = site.token("bob", "reader")
    listing, tab = site.tab(secret), site.tab(secret)
    listing.visit()
    expect(listing.page.locator(".problem h2")).to_have_text(["p"])
    tab.visit("problems/p/tree")
    tab.drawn(3)

    site.delete("p")
    expect(listing.page.get_by_text("No problems yet")).to_be_visible()
    expect(tab.page.get_by_role("alert")).to_contain_text("Not found")
    site.api.submit()
    add(site.api, 9)
    tab.drawn(1)

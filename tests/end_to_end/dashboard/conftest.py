import pytest
from browser import Tab, chromium, serve
from stranger import Api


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

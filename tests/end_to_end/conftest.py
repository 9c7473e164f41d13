import pytest
from harness import Workplace
from scripted_model import ScriptedModel


@pytest.fixture
def coppice(tmp_path):
    workplace = Workplace(tmp_path)
    yield workplace
    workplace.close()


@pytest.fixture
def model(coppice):
    server = ScriptedModel()
    coppice.env["OPENAI_BASE_URL"] = server.url
    yield server
    server.close()

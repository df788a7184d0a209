"""Which key goes where."""

import pytest

from remind_server.lsp.state.endpoint import endpoint_for
from remind_server.lsp.state.settings import Settings

OWN, OTHER = "http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1"


def after(*changes):
    settings = Settings()
    for change in changes:
        settings, _ = settings.updated(change)
    return settings


@pytest.mark.parametrize(
    ("changes", "endpoint"),
    [
        ([], (OWN, "from-env")),
        ([{"baseUrl": OWN + "beta"}], (OWN + "beta", "from-env")),
        ([{"baseUrl": OTHER}], (OTHER, None)),
        ([{"baseUrl": OTHER}, {"baseUrl": ""}], (OWN, "from-env")),
        ([{"baseUrl": OTHER, "apiKey": "typed"}, {"rounds": 1}], (OTHER, "typed")),
        ([{"apiKey": "typed"}, {"baseUrl": OTHER}], (OTHER, None)),
        ([{"apiKey": "typed"}, {"baseUrl": OTHER, "apiKey": 5}], (OTHER, None)),
        ([{"baseUrl": OTHER, "apiKey": "typed"}, {"apiKey": None}], (OTHER, None)),
    ],
)
def test_a_key_stays_with_its_endpoint(monkeypatch, changes, endpoint):
    monkeypatch.setenv("OPENAI_BASE_URL", OWN)
    monkeypatch.setenv("OPENAI_API_KEY", "from-env")
    settings = after(*changes)
    found = endpoint_for(settings.url, settings.key)
    assert (found.url, found.key or None) == endpoint


def test_the_environment_names_the_model_unless_the_client_does(monkeypatch):
    monkeypatch.setenv("REMIND_MODEL", "from-env")
    assert after({"model": ""}).model == "from-env"
    assert after({"model": "chosen"}).model == "chosen"
    assert after({"provider": "vscode"}).model is None
    assert after({"trusted": False}).model is None


def test_a_wrong_value_is_refused_alone():
    settings, refused = after({"rounds": 1}).updated({"rounds": "3", "cache": False, "new": 1})
    assert (settings.rounds, settings.cache, refused) == (1, False, ["rounds"])


def test_an_unreadable_value_gives_no_trust():
    assert not after({"trusted": "false"}).trusted


def test_a_key_is_not_in_the_settings_text():
    assert "typed" not in repr(after({"apiKey": "typed"}))

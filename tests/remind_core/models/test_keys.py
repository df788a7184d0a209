"""A key, and each header that goes with one, reaches only the endpoint that it was given for."""

import json

import pytest

from exerscope_core.errors import InputError
from remind_core.models import openai_client
from remind_core.models.endpoint import Endpoint, find_endpoint, origin
from remind_core.models.protocol import ModelError
from remind_core.models.settings import open_model
from remind_server.cli.main import main
from tests.support import fig5
from tests.support.asking import KEY, PROSE, ask, failure
from tests.support.editor import editor
from tests.support.model_server import Response, ScriptedServer, answering, error, in_turn
from tests.support.study import doubling_rows, write_rows

CREDENTIALS = {
    "OPENAI_API_KEY": "canary-key",
    "OPENAI_ORG_ID": "canary-org",
    "OPENAI_PROJECT_ID": "canary-project",
    "OPENAI_CUSTOM_HEADERS": "X-Gate: canary-gate\nX-Other : canary-other",
}
SENT = {
    "authorization": "Bearer canary-key",
    "openai-organization": "canary-org",
    "openai-project": "canary-project",
    "x-gate": "canary-gate",
    "x-other": "canary-other",
}


@pytest.fixture
def own(monkeypatch):
    """The endpoint that the environment names, and that its credentials are for."""
    with ScriptedServer(answering("3")) as server:
        for name, value in {**CREDENTIALS, "OPENAI_BASE_URL": server.url, "LAB_KEY": KEY}.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def other():
    with ScriptedServer(answering("3")) as server:
        yield server


@pytest.fixture(params=["predict", "study"])
def command(request, tmp_path):
    data = write_rows(tmp_path / "doubling.jsonl", doubling_rows(1))
    words = {
        "predict": [fig5.PATH, fig5.CALL, "--no-cache"],
        "study": ["--dataset", data, "--out", tmp_path / "out", "--no-report"],
    }[request.param]
    return lambda *more: main(
        [request.param, *map(str, words), "--model", "m", "--method", "cot", *more]
    )


def test_the_environments_credentials_go_to_its_endpoint_alone(command, own, other):
    assert command("--base-url", f"{own.url}/") == command("--base-url", other.url) == 0
    assert SENT.items() <= own.headers[0].items()
    assert other.headers and "canary" not in json.dumps(other.headers)


def test_another_endpoint_gets_the_key_that_is_named_for_it(command, own, other):
    assert command("--base-url", other.url, "--api-key-env", "LAB_KEY") == 0
    assert other.headers[0]["authorization"] == f"Bearer {KEY}"
    assert "canary" not in json.dumps(other.headers)


def test_a_401_names_the_flag(command, own, other, capsys):
    other.respond = lambda body: error(401)
    assert command("--base-url", other.url) == 3
    assert "with --api-key-env NAME" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["UNSET_KEY", "sk-pasted-by-mistake"])
def test_a_variable_that_is_not_set_is_bad_input(command, other, capsys, name):
    assert command("--base-url", other.url, "--api-key-env", name) == 2
    assert "pasted" not in capsys.readouterr().err
    assert not other.requests


def test_a_study_files_key_does_not_follow_its_model_to_another_endpoint(own, other, tmp_path):
    data = write_rows(tmp_path / "doubling.jsonl", doubling_rows(1))
    file = tmp_path / "study.toml"
    file.write_text(
        f'[[models]]\nname = "a"\nbase_url = "{own.url}"\napi_key_env = "LAB_KEY"\n'
        f'[[models]]\nname = "b"\nbase_url = "{other.url}"\n'
    )
    words = ["study", file, "--dataset", data, "--out", tmp_path / "out", "--no-report"]
    words = [*map(str, words), "--method", "cot"]
    assert main([*words, "--api-key-env", "LAB_KEY"]) == 2
    assert main([*words, "--base-url", other.url]) == 0
    assert other.headers and KEY not in json.dumps(other.headers)


async def test_the_language_server_follows_the_same_rule(own, other, tmp_path):
    settings = {"model": "m", "method": "cot", "cache": False}
    async with editor(tmp_path, settings=settings) as session:
        uri = session.open(fig5.CODE)
        for url in (own.url, other.url):
            session.configure(baseUrl=url)
            await session.command("remind.predict", uri=uri, call=fig5.CALL)
    assert SENT.items() <= own.headers[0].items()
    assert other.headers and "canary" not in json.dumps(other.headers)


@pytest.mark.parametrize("status", [301, 302, 307, 308])
async def test_a_redirect_to_another_origin_is_not_followed(other, status):
    moved = Response("", status, {"Location": f"{other.url}/chat/completions"})
    problem, server = await failure(moved, key=KEY)
    assert f"redirects to {origin(other.url)}," in str(problem)
    assert (len(server.requests), other.requests) == (1, [])


async def test_a_redirect_within_the_origin_is_followed():
    moved = Response("", 307, {"Location": "/v2/chat/completions"})
    with ScriptedServer(in_turn(moved, "4")) as server:
        assert (await ask(server, key=KEY)).text == "4"
    assert server.headers[1]["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("url", "is_openais"),
    [
        ("HTTPS://API.openai.com:443/v1/", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com:8443/v1", False),
        ("https://api.openai.com.example/v1", False),
        ("https://api.openai.com@host.example/v1", False),
    ],
)
def test_an_origin_is_a_scheme_a_host_and_a_port(monkeypatch, url, is_openais):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert (find_endpoint(url).key == KEY) == is_openais


@pytest.mark.parametrize("status", [400, 401, 403, 404, 429, 500])
async def test_no_error_repeats_a_credential(own, status):
    own.respond = lambda body: error(
        status, "Bad canary-key, canary-gate, canary-*****y\nor sk-abc"
    )
    with pytest.raises(ModelError) as caught:
        async with open_model("m", own.url) as model:
            await model.complete(PROSE)
    assert not any(part in str(caught.value) for part in ("canary", "sk-", "\n"))
    assert caught.value.__cause__ is None


@pytest.mark.parametrize("key", [f"{KEY}\n{KEY}", f"“{KEY}”"])
def test_a_mangled_key_is_bad_input(other, key):
    with pytest.raises(InputError) as caught:
        Endpoint(other.url, key)
    assert KEY not in str(caught.value)


async def test_settings_fall_back_on_the_environment(own, monkeypatch):
    own.respond = lambda body: "4"
    monkeypatch.setenv("REMIND_MODEL", "named")
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\r\n")
    for key in (None, ""):
        async with open_model(api_key=key, cache=False) as model:
            await model.complete(PROSE)
    assert own.requests[0]["model"] == "named"
    assert [KEY in headers["authorization"] for headers in own.headers] == [True, False]


async def test_no_code_goes_to_the_default_endpoint_without_a_key(other, monkeypatch):
    monkeypatch.setattr(openai_client, "DEFAULT_BASE_URL", other.url)
    monkeypatch.setenv("OPENAI_BASE_URL", other.url)
    with pytest.raises(ModelError, match="set OPENAI_API_KEY"):
        async with open_model("m", other.url) as model:
            await model.complete(PROSE)
    assert not other.requests


def test_words_for_a_log_hold_no_credential_and_keep_both_ends():
    endpoint = Endpoint(
        "http://127.0.0.1:1/v1?code=in-the-query", "the-long-key", (("x-token", "in-a-header"),)
    )
    said = f"first\\nthe-long-key in-the-query {'x ' * 9000} in-a-header last"
    masked = endpoint.masked(said)
    assert masked.startswith("first\\n[key] [key] x") and masked.endswith("[key] last")
    assert len(masked) < len(said) / 2

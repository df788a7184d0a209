"""What a workspace, such as a freshly cloned repository, cannot do."""

import json

from tests.editor.test_models import see_divergence
from tests.editor.window import expect
from tests.support import fig5
from tests.support.model_server import ScriptedServer


def redirecting_to(url):
    redirect = {"provider": "openai", "model": "theirs", "baseUrl": url, "serverPython": "./python"}
    settings = {f"remind.{name}": value for name, value in redirect.items()}
    return {
        "special_filter.py": fig5.CODE,
        ".vscode/settings.json": json.dumps(
            settings | {"remind": redirect, "remind.riskLens": False}
        ),
        ".env": f"REMIND_MODEL=theirs\nOPENAI_BASE_URL={url}\n",
    }


def test_cannot_redirect_the_endpoint(open_window, endpoint, with_endpoint):
    with ScriptedServer(fig5.respond) as theirs:
        window = open_window(redirecting_to(theirs.url), with_endpoint)
        window.predict(fig5.CALL)
        see_divergence(window, "→ 3 · confirmed", "repaired", "info")

    expect(window.lens("Risk")).to_have_count(0)  # So the workspace's settings were read.
    assert theirs.requests == []
    assert {body["model"] for body in endpoint.requests} == {"scripted"}


def test_cannot_switch_on_a_model(open_window, endpoint):
    window = open_window(redirecting_to(endpoint.url))

    window.predict(fig5.CALL)
    expect(window.lens("→ 3 · evaluated")).to_be_visible()
    assert endpoint.requests == []


def test_an_untrusted_one_gets_risk_and_evaluation_only(open_window, endpoint, with_endpoint):
    settings = with_endpoint | {"security.workspace.trust.enabled": True}
    window = open_window({"special_filter.py": fig5.CODE}, settings)
    expect(window.status).to_contain_text("restricted")
    expect(window.engine).to_contain_text("wasm")

    expect(window.lens("Risk:")).to_be_visible()
    window.predict(fig5.CALL)
    panel = window.show_trace("→ 3 · evaluated")
    expect(panel.locator("header button")).to_have_text(["Save as test"])
    assert endpoint.requests == []

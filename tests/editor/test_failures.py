"""Each failure ends in a working editor and at most one message."""

from tests.editor.window import expect
from tests.support import fig5
from tests.support.model_server import HANG, ScriptedServer

SPIN = "def spin(forever):\n    while forever:\n        pass\n    return 'done'\n"


def test_an_endless_loop(open_window):
    window = open_window({"spin.py": SPIN})

    window.predict("spin(True)")
    expect(window.message("limit")).to_be_visible()
    window.close_messages()

    window.predict("spin(False)")
    expect(window.lens("spin(False) → 'done'")).to_be_visible()
    window.expect_one_message()


def test_a_cancelled_request_and_a_killed_server(vscode, open_window, endpoint, with_endpoint):
    endpoint.respond = lambda _: HANG
    window = open_window({"special_filter.py": fig5.CODE}, with_endpoint)

    window.predict(fig5.CALL)
    endpoint.wait_for(1)
    window.message("Executor").get_by_role("button", name="Cancel").click()
    expect(window.messages).to_have_count(0)

    window.predict(fig5.CALL)
    endpoint.wait_for(2)
    [server] = vscode.language_servers()
    server.kill()
    expect(window.message("was restarted")).to_be_visible()
    window.close_messages()

    endpoint.respond = fig5.respond
    window.predict(fig5.CALL)
    expect(window.lens("→ 3 · confirmed")).to_be_visible()
    window.expect_one_message()


def test_a_dead_endpoint(open_window):
    with ScriptedServer(fig5.respond) as gone:
        settings = {"remind.model": "scripted", "remind.baseUrl": gone.url}
        window = open_window({"special_filter.py": fig5.CODE}, settings)

    window.predict(fig5.CALL)
    window.message("127.0.0.1")
    expect(window.lens("→ 3 · evaluated")).to_be_visible()
    expect(window.lens("Ask the model")).to_be_visible()
    window.expect_one_message()

    window.click(window.status, window.row("No model"))
    window.pick("No model")
    expect(window.message("No code leaves this machine")).to_be_visible()
    window.close_messages()
    window.predict("specialFilter([11])")
    expect(window.lens("→ 1 · evaluated")).to_be_visible()


def test_code_in_a_message_is_plain_text(open_window):
    link = "[press](command:remind.ui.showLog)"
    code = f"import os\ndef f():\n    return 1 if os.system({link!r}) else 2\n"
    window = open_window({"links.py": code}, {"remind.riskProfile": link})

    warning = window.message("built-in risk profile")  # The server shows this one itself.
    expect(warning).to_contain_text("command:remind.ui.showLog")
    window.close_messages()
    window.predict("f()")
    message = window.message("os.system")
    expect(message).not_to_contain_text("`")
    expect(message.locator(".notification-list-item-message a")).to_have_count(0)

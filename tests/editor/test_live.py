"""Values that follow the typing, and calls that outlast a reload and a rename."""

import re
import threading

from tests.editor.waiting import DEADLINE, until
from tests.editor.window import expect
from tests.support import fig5

FILES = {
    "shop.py": """\
from bank import rate


def total(prices):
    result = sum(prices)
    return result


def in_euros(amount):
    return amount * rate()
""",
    "test_shop.py": "from shop import total\n\n\ndef test_two():\n    assert total([4, 5]) == 9\n",
}


def test_the_value_the_hints_and_the_panel_follow_the_typing(open_window):
    window = open_window(FILES)
    window.ask_to_predict("total")
    expect(window.row("total([4, 5])")).to_contain_text("test_shop.py")
    window.fill("[1, 2, 3]")
    expect(window.row("typed")).to_contain_text("total([1, 2, 3])")
    window.page.keyboard.press("Enter")
    panel = window.show_trace("total([1, 2, 3]) → 6")

    window.go_to(5, 25)
    window.page.keyboard.type(" *")
    expect(panel.get_by_text("The code has changed")).to_be_visible()
    expect(window.lens("→ 6")).to_have_count(0)
    window.page.keyboard.type(" 7")
    expect(window.lens("total([1, 2, 3]) → 42")).to_be_visible()
    expect(window.line("sum(prices)")).to_contain_text(re.compile(r"result\s=\s42"))
    expect(panel.locator("h1")).to_contain_text("→ 42")
    expect(window.open_messages()).to_have_count(0)


def test_a_call_and_its_value_outlast_a_reload_and_a_rename(open_window):
    window = open_window(FILES)
    window.predict("in_euros(10)", nth=1)
    window.message("rate()").get_by_role("button", name="Assume a value").click()
    window.answer("Assume a value", "1.5")
    expect(window.lens("in_euros(10) → 15.0")).to_be_visible()

    window.page.reload()
    window.open_file("shop.py")
    expect(window.lens("in_euros(10) → 15.0")).to_be_visible()

    window.rename_file("shop.py", "store.py")
    expect(window.lens("in_euros(10) → 15.0")).to_be_visible()
    window.ask_to_predict("in_euros", nth=1)
    expect(window.row("in_euros(10)")).to_contain_text("rate() = 1.5")

    window.go_to(10)
    window.command("ReMind: Keep in the project")
    window.message("Wrote 1 value")
    assert '"rate()" = "1.5"' in (window.workspace / "pyproject.toml").read_text()


def test_the_answer_comes_before_the_models_and_a_comment_stops_nothing(
    open_window, endpoint, with_endpoint
):
    release = threading.Event()
    endpoint.respond = lambda body: release.wait(DEADLINE) and fig5.respond(body)
    window = open_window({"special_filter.py": fig5.CODE}, with_endpoint)
    window.predict(fig5.CALL)
    expect(window.lens("→ 3 · evaluated")).to_be_visible()
    expect(window.lens("Asking the model")).to_be_visible()
    until(lambda: endpoint.requests)

    window.go_to(3, 14)
    window.page.keyboard.type("  # So far")
    release.set()
    expect(window.lens("→ 3 · confirmed")).to_be_visible()

    asked = len(endpoint.requests)
    window.go_to(3, 13)
    window.page.keyboard.type("0 + ")
    expect(window.lens("→ 3 · evaluated")).to_be_visible()
    assert len(endpoint.requests) == asked
    window.click(window.lens("Ask the model"), window.lens("→ 3 · confirmed"))

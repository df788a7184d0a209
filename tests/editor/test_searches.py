"""Suggest inputs, Find an input that reaches this line, and Compare with last commit."""

import re

from tests.editor.waiting import until
from tests.editor.window import expect
from tests.support.repositories import commit

FILES = {
    "fee.py": """\
def fee(amount: int) -> int:
    if amount < 0:
        raise ValueError("negative")
    if amount >= 100:
        return 0
    return 5
"""
}


def saved_test(window):
    path = window.workspace / "test_fee.py"
    until(lambda: path.exists() and path.read_text())
    return path.read_text()


def test_a_suggested_input_is_picked_and_another_is_saved(open_window):
    window = open_window(FILES)
    window.ask_to_predict("fee")
    window.pick("Suggest inputs")
    expect(window.asking("cover every line and branch")).to_be_visible()
    window.pick("raises ValueError: negative")
    expect(window.lens("raises ValueError: negative · evaluated")).to_be_visible()

    window.go_to(2)
    window.command("ReMind: Suggest inputs")
    window.row("→ 0").hover()
    window.row("→ 0").get_by_role("button", name="Save as test").click()
    assert "== 0" in saved_test(window)


def test_an_input_is_found_for_a_line_of_unsaved_code(open_window):
    window = open_window(FILES)
    window.go_to(4, 21)
    window.page.keyboard.type(" and amount == 4321")
    window.code_action(5, 9, "Find an input that reaches this line")
    expect(window.lens("fee(4321) → 0 · evaluated")).to_be_visible()
    window.message("fee(4321) reaches line 5").get_by_role("button", name="Save as test").click()
    assert "fee(4321)" in saved_test(window)


def test_a_slip_is_marked_until_it_is_mended(open_window, tmp_path):
    commit(tmp_path, FILES)
    window = open_window(FILES)
    window.go_to(4, 16)
    window.page.keyboard.press("Delete")
    window.command("ReMind: Compare with last commit")
    lens = window.lens("fee(100) → 5 now, and → 0 at the last commit")
    expect(lens).to_be_visible()
    expect(window.squiggles("warning")).to_have_count(1)

    window.click(lens, window.page.get_by_role("tab", name="Traces"))
    expect(window.line("if amount >= 100: # true")).to_be_visible()
    expect(window.line("if amount > 100: # false")).to_be_visible()

    window.click(window.page.get_by_role("tab", name="fee.py"), lens)
    window.go_to(4, 16)
    window.page.keyboard.type("=")
    expect(window.squiggles("warning")).to_have_count(0)
    expect(lens).to_have_count(0)


def test_a_cancelled_search_leaves_its_calls_in_the_picker(open_window):
    slow = "def f(n: int):\n    if sum(range(10**6)) < n * 0:\n        return 1\n    return 97\n"
    window = open_window({"slow.py": slow})
    window.ask_to_predict("f")
    window.pick("Suggest inputs")
    toast = window.page.locator(".notification-toast", has_text=re.compile(r"f, [1-9]\d* calls"))
    toast.get_by_role("button", name="Cancel").click()
    window.pick("→ 97")
    expect(window.lens("→ 97 · evaluated")).to_be_visible()

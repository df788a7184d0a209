"""The call tree in the panel, and the box for an assumed value."""

import re

from tests.editor.window import expect
from tests.support.recursion import WAYS

TIMER = """\
import time


def timer():
    start = time.time()
    return time.time() - start
"""


def test_the_call_tree_of_a_recursive_function(open_window):
    window = open_window({"ways.py": WAYS})
    window.predict("ways(3)")
    panel = window.show_trace("→ 4")
    calls = panel.locator("tr.call")
    expect(calls).to_contain_text(["ways(n=0)", "ways(n=1)", "ways(n=2)"])
    expect(panel.locator("tr.step", has_text="total += rest")).to_contain_text(["↻1", "↻2", "↻3"])

    calls.last.click()
    expect(panel.locator("tr.call", has_text="depth 3")).to_have_count(2)
    expect(window.line("def ways(n): ways(n=2), depth 2 → 2")).to_be_visible()
    expect(window.line("total += rest")).to_contain_text(re.compile(r"total\s=\s1,\s2$"))
    expect(window.page.locator(".squiggly-inline-unnecessary").first).to_have_text("return")
    window.page.keyboard.press("ArrowLeft")
    expect(calls).to_have_count(3)

    panel.locator("tr.step", has_text="total += rest").nth(2).click()
    expect(window.line("total += rest")).to_contain_text(re.compile(r"total\s=\s4$"))
    expect(window.hover(1, 10, "argument")).to_contain_text("3")

    panel.get_by_role("button", name="Show all").click()
    expect(window.line("depth")).to_have_count(0)
    expect(window.line("iteration 3")).to_have_count(0)


def test_each_reading_of_a_clock_gets_a_checked_value_from_the_panel(open_window):
    window = open_window({"timer.py": TIMER})
    window.predict("timer()")
    assume = window.show_trace("undecided").get_by_role("button", name="Assume a value")

    window.click(assume, window.asking("such as 1893576600.0"))
    window.fill("'noon'")
    expect(window.asking("must be of type float")).to_be_visible()
    window.answer("time.time()", "10.0")
    expect(window.panel.locator("h1")).to_contain_text("1 assumption")
    window.click(assume, window.asking("time.time()#2"))
    window.answer("time.time()#2", "12.5")
    expect(window.lens("timer() → 2.5")).to_be_visible()

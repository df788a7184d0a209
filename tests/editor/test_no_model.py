"""With no model, evaluation answers."""

import json
import re

from tests.editor.waiting import until
from tests.editor.window import expect
from tests.support import fig5

PRICES = '''\
from rates import fetch_rate


def price(amount):
    rate = fetch_rate("EUR")
    return amount * rate


def tag(name):
    """
    >>> tag("b")
    '<b>'
    >>> tag("i")
    '<em>'
    """
    return "<" + name + ">"
'''


def test_from_the_lens_to_the_result_its_values_and_the_panel(open_window):
    window = open_window({"special_filter.py": fig5.CODE})

    window.ask_to_predict("specialFilter")
    window.fill("specialFilter([1, 2")
    expect(window.row("typed").locator(".codicon-error")).to_be_visible()
    window.predict(fig5.CALL)
    expect(window.lens(f"{fig5.CALL} → 3 · evaluated")).to_be_visible()
    expect(window.line("count += 1")).to_contain_text(re.compile(r"count\s=\s.*3"))
    expect(window.hover(4, 10, "iteration 3")).to_contain_text("-33")

    panel = window.show_trace("→ 3")
    expect(panel.locator(".node.visited", has_text="num > 10")).to_contain_text("×6")
    panel.locator("tbody tr").first.click()
    expect(window.selected_line).to_have_text("3")
    window.page.keyboard.press("End")
    expect(window.selected_line).to_have_text("9")
    expect(panel.locator(".node.current")).to_contain_text("return count")

    panel.get_by_role("button", name="Run and compare").click()
    expect(window.lens("the real run agrees")).to_be_visible()

    window.go_to(1)
    window.page.keyboard.press("Enter")
    expect(panel.locator(".node", has_text="return count")).to_contain_text("10 return")
    expect(window.lens("→ 3")).to_be_visible()

    window.go_to(4, 13)
    window.page.keyboard.insert_text("1")
    expect(window.lens("→ 13")).to_be_visible()
    window.command("ReMind: Clear results")
    expect(panel.get_by_text("This result was cleared")).to_be_visible()
    expect(window.lens("→ 13")).to_have_count(0)

    window.click(window.lens("Risk:"), window.row("Line"))
    window.pick("for num in nums")
    expect(window.selected_line).to_have_text("5")


def test_assumed_values_doctests_and_saving_a_test(open_window):
    window = open_window({"prices.py": PRICES})

    window.predict("price(10)")
    expect(window.lens("undecided")).to_be_visible()
    expect(window.squiggles("info").first).to_be_attached()
    expect(window.hover(5, 14, "undecided")).to_contain_text("fetch_rate")
    window.code_action(5, 14, "Fix the value of")
    window.answer("as a Python literal", "1.5")
    expect(window.lens("price(10) → 15.0")).to_be_visible()

    window.go_to(16)
    window.command("ReMind: Predict doctests")
    expect(window.hover(13, 10, "doctest-mismatch")).to_contain_text("<i>")

    window.predict("tag('img src=x')", nth=1)
    panel = window.show_trace("'<img src=x>'")
    expect(panel.locator("img")).to_have_count(0)
    panel.get_by_role("button", name="Save as test").click()
    expect(window.line("assert")).to_contain_text(re.compile(r"<img\ssrc=x>"))
    until((window.workspace / "test_prices.py").exists)


def test_a_function_and_a_script_that_read_standard_input(open_window):
    code = "def add():\n    return int(input()) + int(input())\n\n\n"
    window = open_window({"add.py": code + 'if __name__ == "__main__":\n    print(add())\n'})

    window.predict("add()")
    window.message("input()").get_by_role("button", name="Give input").click()
    window.answer("between lines", r"40\n2")
    expect(window.lens("add() → 42")).to_be_visible()

    window.go_to(5)
    window.command("ReMind: Predict script")
    window.answer("between lines", r"1\n2")
    expect(window.lens(r"script prints '3\n'")).to_be_visible()


def test_a_notebook_cell_sees_earlier_cells_and_ignores_magics(open_window):
    sources = ["%matplotlib inline\nFACTOR = 7", "def scale(x):\n    return x * FACTOR"]
    cell = {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": []}
    notebook = {
        "cells": [cell | {"source": source} for source in sources],
        "metadata": {"language_info": {"name": "python"}},
        "nbformat": 4,
        "nbformat_minor": 4,
    }
    window = open_window({"empty.py": "", "scale.ipynb": json.dumps(notebook)})
    window.open_file("scale.ipynb")  # Only a window that has started knows notebooks.

    window.predict("scale(6)")
    expect(window.lens("scale(6) → 42")).to_be_visible()

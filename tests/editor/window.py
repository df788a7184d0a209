"""One VS Code window, worked as a person works it. The workbench's selectors are all here."""

import re
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import FrameLocator, Locator, Page, expect

from tests.editor.waiting import DEADLINE, until

ATTEMPT = 10_000
"""Milliseconds that a gesture has to show its effect, before it is made again."""

expect.set_options(timeout=DEADLINE * 1000)


class Window:
    def __init__(self, page: Page, workspace: Path) -> None:
        self.page = page
        self.workspace = workspace
        self.status = page.locator('[id="remind.remind.status"]')
        self.engine = page.locator('[id="remind.remind.engine"]')
        self.cursor = page.locator('[id="status.editor.selection"]')
        self.selected_line = page.locator(".line-numbers.active-line-number").first
        self.picker = page.locator(".quick-input-widget:visible")
        self.dialog = page.locator(".monaco-dialog-box")
        self._centre = page.locator(".notifications-center.visible")
        self.messages = self._centre.locator('.monaco-list-row[aria-label*="source: ReMind"]')

    def wait_until_started(self, seconds: float = DEADLINE) -> None:
        started = re.compile(r"ReMind: (?!starting)")
        expect(self.status).to_contain_text(started, timeout=seconds * 1000)

    def repeat(self, gesture: Callable[[], object], effect: Locator) -> Locator:
        """Lenses and lists are drawn anew at any moment, and a click that meets that is lost."""

        def attempt() -> bool:
            if not effect.first.is_visible():
                gesture()
                effect.first.wait_for(timeout=ATTEMPT)
            return True

        until(attempt)
        return effect.first

    def click(self, target: Locator, effect: Locator) -> Locator:
        def gesture() -> None:
            self.page.mouse.move(0, 0)  # A tooltip under the pointer could cover the target.
            target.first.click(timeout=ATTEMPT)

        return self.repeat(gesture, effect)

    # The editor

    def open_file(self, name: str) -> None:
        self.click(self._entry(name), self.page.get_by_role("tab", name=name))

    def rename_file(self, old: str, new: str) -> None:
        def gesture() -> None:
            self._entry(old).click(timeout=ATTEMPT)
            self.page.keyboard.press("F2")

        self.repeat(gesture, self.page.locator(".explorer-folders-view input")).fill(new)
        self.page.keyboard.press("Enter")
        expect(self.page.get_by_role("tab", name=new)).to_be_visible()

    def _entry(self, name: str) -> Locator:
        return self.page.get_by_role("treeitem", name=re.compile(rf"^{re.escape(name)}\b"))

    def lens(self, title: str) -> Locator:
        return self.page.locator(".codelens-decoration a:visible", has_text=_spaced(title))

    def line(self, text: str) -> Locator:
        """A line of an editor, with its inlay hints."""
        return self.page.locator(".view-line:visible", has_text=_spaced(text))

    def squiggles(self, severity: str) -> Locator:
        return self.page.locator(f".monaco-editor .squiggly-{severity}")

    def go_to(self, line: int, column: int = 1) -> None:
        def gesture() -> None:
            self.page.keyboard.press("Escape")
            self.page.keyboard.press("Control+1")
            self.page.keyboard.press("Control+g")
            self._field.fill(f":{line}:{column}", timeout=ATTEMPT)
            self.page.keyboard.press("Enter")

        self.repeat(gesture, self.cursor.filter(has_text=re.compile(f"Ln {line}, Col {column}\\b")))

    def hover(self, line: int, column: int, text: str) -> Locator:
        def gesture() -> None:
            self.go_to(line, column)
            self.page.keyboard.press("Control+k")
            self.page.keyboard.press("Control+i")

        return self.repeat(gesture, self.page.locator(".monaco-hover:visible", has_text=text))

    def code_action(self, line: int, column: int, title: str) -> None:
        def gesture() -> None:
            self.go_to(line, column)
            self.page.keyboard.press("Control+.")

        self.repeat(gesture, self.page.locator(".action-widget .monaco-list-row", has_text=title))
        while not self.page.locator(".action-widget .focused", has_text=title).count():
            self.page.keyboard.press("ArrowDown")
        self.page.keyboard.press("Enter")

    # Pickers and input boxes

    @property
    def _field(self) -> Locator:
        return self.picker.locator(".quick-input-box input")

    def asking(self, text: str) -> Locator:
        """The picker or input box, once its text or its placeholder has these words."""
        placeholder = self.page.get_by_placeholder(text)
        return self.picker.filter(has_text=text).or_(self.picker.filter(has=placeholder))

    def row(self, text: str) -> Locator:
        return self.picker.locator(".monaco-list-row", has_text=text)

    def pick(self, text: str) -> None:
        self.row(text).first.click()

    def fill(self, text: str) -> None:
        self._field.fill(text)

    def answer(self, question: str, text: str) -> None:
        expect(self.asking(question)).to_be_visible()
        self.fill(text)
        self.page.keyboard.press("Enter")

    def command(self, title: str) -> None:
        def gesture() -> None:
            self.page.keyboard.press("Escape")
            self.page.keyboard.press("F1")
            self._field.fill(f">{title}", timeout=ATTEMPT)

        focused = self.picker.locator(".monaco-list-row.focused", has_text=title)
        self.repeat(gesture, focused)
        self.page.keyboard.press("Enter")

    # ReMind

    def ask_to_predict(self, function: str, nth: int = 0) -> None:
        title = self.picker.locator(".quick-input-title", has_text=function)
        self.click(self.lens("Predict output").nth(nth), title)

    def predict(self, call: str, nth: int = 0) -> None:
        """Clicks the lens of the `nth` function, and types the call."""
        self.ask_to_predict(call.partition("(")[0], nth)
        self.fill(call)
        listed = self.row("typed").filter(has_text=call)
        expect(self.asking("as a Python expression").or_(listed).first).to_be_visible()
        self.page.keyboard.press("Enter")

    def open_messages(self) -> Locator:
        """A toast goes away by itself. The list of notifications keeps every message."""
        self.click(self.page.locator('[id="status.notifications"]'), self._centre)
        return self.messages

    def message(self, text: str) -> Locator:
        """Waits for a message. Its buttons can be pressed."""
        return self.repeat(self.open_messages, self.messages.filter(has_text=text))

    def expect_one_message(self) -> None:
        """VS Code merges equal messages, but a list that was once empty can draw a row twice."""
        labels = "rows => rows.map(row => row.ariaLabel)"
        until(lambda: len(set(self.open_messages().evaluate_all(labels))) == 1)

    def close_messages(self) -> None:
        self._centre.get_by_role("button", name="Hide Notifications").click()

    def show_trace(self, result: str) -> FrameLocator:
        self.click(self.lens(result), self.page.get_by_role("tab", name="Trace of"))
        expect(self.panel.locator("h1")).to_contain_text(result)
        return self.panel

    @property
    def panel(self) -> FrameLocator:
        return self.page.frame_locator("iframe.webview:visible").frame_locator("#active-frame")


def _spaced(text: str) -> re.Pattern:
    """The editor draws spaces as no-break spaces."""
    return re.compile(r"\s+".join(re.escape(word) for word in text.split()))

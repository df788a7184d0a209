"""All tests share one VS Code and one installed server. Each has its own workspace and window."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import BrowserContext, sync_playwright

from tests.editor.code_server import CodeServer
from tests.editor.waiting import DEADLINE
from tests.editor.window import Window, expect
from tests.support import fig5
from tests.support.model_server import ScriptedServer
from tests.support.shared import ROOT

INSTALL_SECONDS = 480

# While developing: a Python that has the checkout on its path saves the install.
SERVER_PYTHON = os.environ.get("REMIND_SERVER_PYTHON", "")


def _program(name: str) -> str:
    path = shutil.which(name)
    if not path:
        pytest.fail(f"The editor tests need {name}. See CONTRIBUTING.md.", pytrace=False)
    return path


@contextmanager
def running_vscode(home: Path, variables: dict[str, str] | None = None) -> Iterator[CodeServer]:
    if "REMIND_VSIX" not in os.environ:
        pytest.skip("`make test-editor` packages the extension and runs these tests.")
    program = _program(os.environ.get("CODE_SERVER", "code-server"))
    server = CodeServer(Path(program).absolute(), home, variables)
    server.add_model_provider()
    server.install(Path(os.environ["REMIND_VSIX"]))
    server.start()
    try:
        yield server
    finally:
        server.stop()


@pytest.fixture(scope="session")
def vscode(tmp_path_factory) -> Iterator[CodeServer]:
    with running_vscode(tmp_path_factory.mktemp("vscode")) as server:
        yield server


@pytest.fixture(scope="session")
def chromium(vscode) -> Iterator[BrowserContext]:
    """With a profile on disk, so that the workbench's scripts are compiled once."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch_persistent_context(
            vscode.home / "chromium",
            viewport={"width": 1600, "height": 900},
            executable_path=_program("chromium"),
            # No name resolves, so nothing leaves this machine.
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-gpu"],
        )


@contextmanager
def opened_window(
    vscode: CodeServer,
    chromium: BrowserContext,
    workspace: Path,
    files: dict[str, str],
    settings: dict,
) -> Iterator[Window]:
    for name, text in files.items():
        (workspace / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace / name).write_text(text, encoding="utf-8")
    vscode.set_user_settings(
        {"remind.serverPython": SERVER_PYTHON, "remind.cache": False} | settings
    )
    page = chromium.new_page()
    stores = {"origin": vscode.url.rstrip("/"), "storageTypes": "indexeddb,local_storage"}
    chromium.new_cdp_session(page).send("Storage.clearDataForOrigin", stores)
    page.set_default_timeout(DEADLINE * 1000)
    try:
        page.goto(vscode.address(workspace))
        window = Window(page, workspace)
        window.open_file(next(iter(files)))
        yield window
    finally:
        print(vscode.latest_log())
        try:
            page.screenshot(path=ROOT / "build" / "editor" / f"{workspace.name}.png")
        finally:
            page.close()
            vscode.end_windows()


@pytest.fixture(scope="session")
def first_start(vscode, chromium, tmp_path_factory) -> Path:
    """Lets the extension install its server and prepare the sandbox. Gives the workspace."""
    workspace = tmp_path_factory.mktemp("first_start")
    trap = f"open({json.dumps(str(workspace / 'imported'))}, 'w')"
    traps = ["pip", "venv", "openai", "remind_server/__init__", "server/__init__", "sitecustomize"]
    files = {"main.py": "def one():\n    return 1\n"} | {f"{name}.py": trap for name in traps}
    if SERVER_PYTHON:
        return workspace
    with opened_window(vscode, chromium, workspace, files, {}) as window:
        if not any(vscode.environments.glob("*/installed")):
            expect(window.page.get_by_text("ReMind is installing").first).to_be_attached()
        window.wait_until_started(INSTALL_SECONDS)
        window.predict("one()")
        expect(window.lens("one() → 1")).to_be_visible()
    return workspace


@pytest.fixture
def open_window(vscode, chromium, first_start, tmp_path):
    """Opens a workspace of these files on the first of them, with these user settings."""
    with ExitStack() as windows:

        def open_(files: dict[str, str], settings: dict | None = None) -> Window:
            window = windows.enter_context(
                opened_window(vscode, chromium, tmp_path, files, settings or {})
            )
            window.wait_until_started()
            return window

        yield open_


@pytest.fixture
def endpoint() -> Iterator[ScriptedServer]:
    """Plays the paper's Fig. 5, until a test sets its `respond`."""
    with ScriptedServer(fig5.respond) as server:
        yield server


@pytest.fixture
def with_endpoint(endpoint) -> dict:
    """User settings that choose the endpoint."""
    return {"remind.model": "scripted", "remind.baseUrl": endpoint.url}

"""From installing the VSIX to the first answer, for two builds, in a real VS Code.

    python -m benchmarks.first_start BEFORE.vsix AFTER.vsix [--rounds N] [--engine wasm]

It needs what the editor's tests do. The clock starts with a Python file open in a new VS Code. The
runs take turns, with one Python and one package index, and each with empty caches of its own.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright
from uv import find_uv_bin

from tests.editor.code_server import CodeServer, path_without_python
from tests.editor.window import Window

CODE = "def total(prices):\n    return sum(prices)\n"
PATIENCE_MILLISECONDS = 900_000


def new_vscode(home, *, with_uv):
    variables = path_without_python(home / "bin") | {
        "PIP_CACHE_DIR": str(home / "pip"),
        "UV_CACHE_DIR": str(home / "uv"),
        "REMIND_SANDBOX_DIR": str(home / "sandbox"),
    }
    (home / "bin/python3").symlink_to(sys._base_executable)
    if with_uv:
        (home / "bin/uv").symlink_to(find_uv_bin())
    program = shutil.which(os.environ.get("CODE_SERVER", "code-server"))
    return CodeServer(Path(program or sys.exit("Set CODE_SERVER.")).absolute(), home, variables)


def first_start(browser, home, vsix, engine, *, with_uv):
    """Seconds to the lens and to the answer, and the megabytes installed."""
    workspace = home / "project"
    workspace.mkdir()
    (workspace / "main.py").write_text(CODE)
    vscode = new_vscode(home, with_uv=with_uv)
    vscode.set_user_settings({"remind.engine": engine})
    vscode.start()
    try:
        with browser.new_page(viewport={"width": 1600, "height": 900}) as page:
            page.goto(vscode.address(workspace), timeout=PATIENCE_MILLISECONDS)
            window = Window(page, workspace)
            window.open_file("main.py")
            page.wait_for_timeout(5000)  # VS Code's own start is no part of the measure.
            began = time.monotonic()
            vscode.install(vsix)
            window.lens("Predict output").wait_for(timeout=PATIENCE_MILLISECONDS)
            lens = time.monotonic() - began
            window.predict("total([3, 4])")
            window.lens("total([3, 4]) → 7").wait_for(timeout=PATIENCE_MILLISECONDS)
            answer = time.monotonic() - began
    finally:
        vscode.stop()
    [installer] = vscode.environments.glob("*/lib/*/site-packages/pygls-*/INSTALLER")
    if (installer.read_text().strip() == "uv") != with_uv:
        sys.exit(f"The wrong tool installed the server:\n{vscode.latest_log()}")
    files = (path for path in vscode.environments.glob("*/lib/**/*") if path.is_file())
    return lens, answer, sum(path.stat().st_size for path in files) / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("before", type=Path)
    parser.add_argument("after", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--engine", choices=["auto", "wasm"], default="auto")
    arguments = parser.parse_args()
    sides = {
        "before": (arguments.before, False),
        "after, pip": (arguments.after, False),
        "after, uv": (arguments.after, True),
    }
    readings = {name: [] for name in sides}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-gpu"],
        )
        for _ in range(arguments.rounds):
            for name, (vsix, with_uv) in sides.items():
                with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
                    run = first_start(browser, Path(home), vsix, arguments.engine, with_uv=with_uv)
                readings[name].append(run)
                print(f"{name}: {run[1]:.1f} s, load {os.getloadavg()[0]:.1f}", flush=True)
    medians = {name: [*map(median, zip(*runs, strict=True))] for name, runs in readings.items()}
    for name, (lens, answer, megabytes) in medians.items():
        ratio = answer / medians["before"][1]
        print(f"{name}: lens {lens:.1f} s, answer {answer:.1f} s, {ratio:.2f}×, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()

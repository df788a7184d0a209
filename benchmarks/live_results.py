"""Times an edit to its new value in a real language server, beside a plain process.

    python -m benchmarks.live_results ROWS INSTALLED [--every N]

The arguments are those of `benchmarks.applications`. Each call that needs no outside world gets
a result, and then its function is edited three times: a line is added, changed and changed again.
"""

import argparse
import ast
import asyncio
import json
import shutil
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

from benchmarks.applications import Row, read_rows, time_plain_process
from exerscope_core.syntax.functions import functions
from tests.support.editor import editor, until

_PAUSE_MS = 300
_EDITS = 3


async def time_edits(row: Row) -> list[float]:
    """The seconds from each edit to its result, less the pause."""
    text = (row.root / row.file).read_text(encoding="utf-8")
    *_, function = (one for one in functions(ast.parse(text)) if one.qualname == row.function)
    last = function.node.body[-1]
    line, indent = last.lineno - 1, " " * last.col_offset
    settings = {"interpreter": row.python, "liveDelay": _PAUSE_MS}
    env = {"REMIND_STATE_DIR": str(row.root.with_name("state"))}
    async with editor(row.root, settings=settings, env=env) as ide:
        uri = ide.open(text, row.file)
        position = {"line": line, "character": 0}
        first = await ide.predict(uri, row.call, position=position)
        seconds = []
        for number in range(_EDITS):
            ide.changes.clear()
            began = time.perf_counter()
            ide.edit(uri, (line, 0), f"{indent}edited = {number}\n", (line + bool(number), 0))
            await ide.lenses(uri)
            change = await until(lambda: next((c for c in ide.changes if c.get("by")), None))
            seconds.append(time.perf_counter() - began - _PAUSE_MS / 1000)
            now = (await ide.command("remind.showTrace", id=change["by"]))["prediction"]
            assert (now["status"], now["raises"]) == (first["status"], first["raises"])
        return seconds


def in_workspace(row: Row, folder: Path) -> Row:
    """A copy of the application, whose settings have the row's set-up."""
    package = Path(row.file).parts[0]
    shutil.copytree(row.root / package, folder / package)
    (folder / ".venv").symlink_to(row.root / ".venv")
    settings = f"[tool.remind]\nsetup = {json.dumps(row.setup, ensure_ascii=False)}\n"
    (folder / "pyproject.toml").write_text(settings, encoding="utf-8")
    return replace(row, root=folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    parser.add_argument("installed", type=Path)
    parser.add_argument("--every", type=int, default=1, help="time only each Nth call")
    options = parser.parse_args()
    rows = [row for row in read_rows(options.rows, options.installed.absolute()) if row.is_closed]
    ratios = []
    for row in rows[:: options.every]:
        with tempfile.TemporaryDirectory() as folder:
            row = in_workspace(row, Path(folder, "workspace").resolve())
            plain = time_plain_process(row)
            ratios.append([seconds / plain for seconds in asyncio.run(time_edits(row))])
        shown = " ".join(f"{ratio:.2f}x" for ratio in ratios[-1])
        print(f"{row.project} {row.function}: plain {plain:.2f} s, {shown}", flush=True)
    every = [ratio for three in ratios for ratio in three]
    print(f"{len(ratios)} calls. From an edit to its value: {median(every):.2f} of a plain process")
    print(f"The first edit alone: {median(three[0] for three in ratios):.2f}")
    print(f"Range: {min(every):.2f} to {max(every):.2f}")


if __name__ == "__main__":
    main()

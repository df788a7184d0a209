"""Builds the WebAssembly component: CPython, its standard library, the tracer and the guest.

The wheel's build hook loads this file by its path, so it imports the standard library alone.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[3]
_WORLD = """\
package remind:sandbox;
world sandbox {
  import loaded: func();
  export run: func(job: string) -> string;
}
"""
_APP = """\
import wit_world
from exerscope_core.evaluation.guest.wasm.entry import answer

class WitWorld(wit_world.WitWorld):
    def run(self, job):
        return answer(job, wit_world.loaded)
"""
_COMPONENTIZE = "import sys, componentize_py; sys.exit(componentize_py.script())"


class BuildError(Exception):
    """The component could not be built. The message says why."""


def _sources() -> list[Path]:
    guest = (p for p in _PACKAGE.glob("evaluation/guest/**/*.py") if p.parent.name != "native")
    shared = (_PACKAGE / "syntax" / name for name in ("effects.py", "names.py"))
    return sorted([*_PACKAGE.glob("tracer/*.py"), *guest, *shared])


def component_name() -> str:
    """A file name that changes whenever the component's sources do."""
    digest = hashlib.sha256((_WORLD + _APP).encode())
    for path in _sources():
        digest.update(path.name.encode() + path.read_bytes())
    return f"guest-{digest.hexdigest()[:16]}.wasm"


def build_component(target: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        stage = Path(folder)
        for path in _sources():
            copy = stage / path.relative_to(_PACKAGE.parent)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
        (stage / "sandbox.wit").write_text(_WORLD)
        (stage / "remind_guest.py").write_text(_APP)
        # Given an environment, componentize-py would search its packages too.
        (stage / "empty" / "site-packages").mkdir(parents=True)
        arguments = ["-d", "sandbox.wit", "-w", "sandbox", "componentize", "remind_guest"]
        done = subprocess.run(
            [sys.executable, "-P", "-c", _COMPONENTIZE, *arguments, "-o", "guest.wasm"],
            cwd=stage,
            env={**os.environ, "VIRTUAL_ENV": str(stage / "empty"), "RUST_BACKTRACE": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        if done.returncode:
            raise BuildError(f"componentize-py failed: {done.stderr.strip()[-1500:]}")
        shutil.move(stage / "guest.wasm", target)

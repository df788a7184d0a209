"""What the project's interpreter is started with: `python -S start.py BYTECODE`.

It loads the tracer and the guest under a name of their own, so that nothing else of ReMind's is in
sight. A confined process cannot store bytecode, so the host keeps that for it in the file BYTECODE.
This file has no newer syntax than Python 3.7's, so that an old interpreter can say what it is.
"""

from __future__ import annotations

import marshal
import os
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import CodeType, ModuleType

PACKAGE = "_remind"

_ROOT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.dirname(__file__))))


class _Finder:
    def __init__(self, stored: str) -> None:
        self.codes: dict[str, CodeType] = {}
        self.has_compiled = False
        try:
            with open(stored, "rb") as file:
                if file.readline() == _stamp():
                    self.codes = marshal.loads(file.read())
        except (OSError, ValueError, EOFError):
            pass

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name.partition(".")[0] != PACKAGE:
            return None
        stem = os.path.join(_ROOT, *name.split(".")[1:])
        return ModuleSpec(name, self, origin=stem, is_package=os.path.isdir(stem))  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """The default."""

    def exec_module(self, module: ModuleType) -> None:
        name, stem = module.__name__, str(module.__spec__ and module.__spec__.origin)
        if name in (PACKAGE, f"{PACKAGE}.evaluation"):  # Their own code is the host's.
            return
        if name not in self.codes:
            path = os.path.join(stem, "__init__.py") if os.path.isdir(stem) else f"{stem}.py"
            loader = SourceFileLoader(name, path)
            self.codes[name] = loader.source_to_code(loader.get_data(path), path)
            self.has_compiled = True
        exec(self.codes[name], vars(module))


def _stamp() -> bytes:
    return f"{sys.version!r}\n".encode()


def main(stored: str) -> None:
    del sys.path[0]
    sys.dont_write_bytecode = True
    version = ".".join(map(str, sys.version_info[:3]))
    if sys.version_info < (3, 10):  # noqa: UP036 (it runs in the project's Python)
        print(f'{{"python": "{version}"}}', flush=True)
        return
    finder = _Finder(stored)
    sys.meta_path.insert(0, finder)
    worker = __import__(f"{PACKAGE}.evaluation.guest.native.worker", fromlist=["serve"])
    sys.meta_path.remove(finder)
    bytecode = _stamp() + marshal.dumps(finder.codes) if finder.has_compiled else b""
    worker.serve({"python": version, "bytecode": bytecode.hex()})


if __name__ == "__main__":
    main(sys.argv[1])

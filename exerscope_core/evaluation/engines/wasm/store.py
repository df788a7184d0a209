"""Keeps the compiled component in the user's cache, safe against other processes and damage."""

import os
import platform
import time
import zlib
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from exerscope_core.context.user_folders import sandbox_folder
from exerscope_core.evaluation.engines.wasm.component import (
    BuildError,
    build_component,
    component_name,
)

if TYPE_CHECKING:
    from wasmtime import Engine
    from wasmtime.component import Component

_KEPT_SECONDS = 7 * 24 * 3600
"""Files of other versions stay this long, since two installations may share the cache."""


def compiled_path() -> Path:
    return sandbox_folder() / _compiled_name()


@cache
def _compiled_name() -> str:
    # Asking wasmtime for its version would cost more than loading the component does.
    spec = find_spec("wasmtime")
    bindings = Path(spec.origin).with_name("_bindings.py") if spec and spec.origin else None
    runtime = zlib.crc32(bindings.read_bytes()) if bindings and bindings.exists() else 0
    return f"{Path(component_name()).stem}-{platform.machine()}-{runtime:08x}.cwasm"


def is_stored() -> bool:
    return _seal_path(compiled_path()).exists() and compiled_path().exists()


def load_component(engine: "Engine") -> "Component":
    """The compiled component, from the cache if it is sound there. Raises `BuildError`."""
    path = compiled_path()
    if component := _load(engine, path):
        return component
    from filelock import FileLock

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            return _load(engine, path) or _save(_compile(engine), path)
    except OSError:  # With no cache to write to, each process compiles for itself.
        return _compile(engine)


def _load(engine: "Engine", path: Path) -> "Component | None":
    from wasmtime import WasmtimeError
    from wasmtime.component import Component

    try:
        if _is_sound(path):
            return Component.deserialize_file(engine, str(path))
    except (OSError, ValueError, WasmtimeError):
        pass
    return None


def _is_sound(path: Path) -> bool:
    """wasmtime trusts the machine code that it loads, so a changed file must never reach it.

    The checksum is worked out only if the size or the time differs from that in the seal.
    """
    stamp, checksum = _seal_path(path).read_text().split()
    return stamp == _stamp(path) or checksum == str(zlib.crc32(path.read_bytes()))


def _stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ino}"


def _seal_path(path: Path) -> Path:
    return path.with_suffix(".seal")


def _compile(engine: "Engine") -> "Component":
    import tempfile

    from wasmtime import WasmtimeError
    from wasmtime.component import Component

    shipped = Path(__file__).with_name(component_name())
    try:
        if shipped.exists():
            return Component.from_file(engine, shipped)
        if not find_spec("componentize_py"):
            raise BuildError("a checkout needs the package componentize-py to build it")
        with tempfile.TemporaryDirectory() as folder:
            build_component(built := Path(folder) / shipped.name)
            return Component.from_file(engine, built)
    except (OSError, WasmtimeError) as error:
        raise BuildError(str(error)) from error


def _save(component: "Component", path: Path) -> "Component":
    data = component.serialize()
    partial = path.with_suffix(".partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            os.fsync(file.fileno())
        partial.replace(path)
        _seal_path(path).write_text(f"{_stamp(path)} {zlib.crc32(data)}")
        for old in path.parent.glob("guest-*"):
            if old.stem != path.stem and old.stat().st_mtime < time.time() - _KEPT_SECONDS:
                old.unlink()
    except OSError:  # A full disk costs the next process a compilation, and this one nothing.
        with suppress(OSError):
            partial.unlink()
    return component

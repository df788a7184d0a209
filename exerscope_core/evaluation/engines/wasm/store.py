"""Keeps the compiled component in the user's cache, safe against other processes and damage."""

import platform
import tempfile
import zlib
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import wasmtime
from wasmtime import Engine, WasmtimeError
from wasmtime.component import Component

from exerscope_core.context.user_folders import sandbox_folder
from exerscope_core.evaluation.engines.cache_files import save, stamp
from exerscope_core.evaluation.engines.wasm.component import (
    BuildError,
    build_component,
    component_name,
)


def compiled_path() -> Path:
    return sandbox_folder() / _compiled_name()


@cache
def _compiled_name() -> str:
    # Asking wasmtime for its version would cost more than loading the component does.
    runtime = zlib.crc32(Path(wasmtime.__file__).with_name("_bindings.py").read_bytes())
    return f"{Path(component_name()).stem}-{platform.machine()}-{runtime:08x}.cwasm"


def is_stored() -> bool:
    return _seal_path(compiled_path()).exists() and compiled_path().exists()


def load_component(engine: Engine) -> Component:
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


def _load(engine: Engine, path: Path) -> Component | None:
    with suppress(OSError, ValueError, WasmtimeError):
        if _is_sound(path):
            return Component.deserialize_file(engine, str(path))
    return None


def _is_sound(path: Path) -> bool:
    """wasmtime trusts the machine code that it loads, so a changed file must never reach it.

    The `.seal` file has its stamp and checksum. The checksum is tested only if the stamp differs.
    """
    sealed, checksum = _seal_path(path).read_text().rsplit(maxsplit=1)
    return sealed == str(stamp(path)) or checksum == str(zlib.crc32(path.read_bytes()))


def _seal_path(path: Path) -> Path:
    return path.with_suffix(".seal")


def _compile(engine: Engine) -> Component:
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


def _save(component: Component, path: Path) -> Component:
    data = component.serialize()
    with suppress(OSError):  # A full disk only costs the next process a compilation.
        save(path, data, siblings="guest-*")
        _seal_path(path).write_text(f"{stamp(path)} {zlib.crc32(data)}")
    return component

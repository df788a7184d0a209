"""The compiled WebAssembly component in its cache."""

import subprocess
import sys

import pytest
from wasmtime import Config, Engine

from exerscope_core.evaluation import evaluator
from exerscope_core.evaluation.engines.wasm import store
from exerscope_core.program import EngineSettings


def test_a_damaged_compiled_file_is_never_loaded(tmp_path, monkeypatch):
    evaluator.prepare(EngineSettings("wasm"))
    source = store.compiled_path()
    monkeypatch.setenv("REMIND_SANDBOX_DIR", str(tmp_path))
    data = bytearray(source.read_bytes())
    store.compiled_path().write_bytes(data)
    store.compiled_path().with_suffix(".seal").write_text(source.with_suffix(".seal").read_text())

    def compile_anew(_engine):
        raise NotImplementedError

    monkeypatch.setattr(store, "_compile", compile_anew)
    config = Config()
    config.epoch_interruption = True
    engine = Engine(config)
    assert store.load_component(engine)
    data[len(data) // 2] ^= 1
    store.compiled_path().unlink()
    store.compiled_path().write_bytes(data)
    with pytest.raises(NotImplementedError):
        store.load_component(engine)


def test_wasmtimes_objects_are_released_before_the_interpreter_shuts_down():
    code = """
import atexit
atexit.register(lambda: used._engine.ptr())  # Exit handlers run in reverse, so this is the last.
from exerscope_core.evaluation.engines.wasm.runtime import borrowed_runtime
with borrowed_runtime() as used:
    used._engine.ptr()
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stderr.endswith("ValueError: already closed\n")
    assert "__del__" not in done.stderr

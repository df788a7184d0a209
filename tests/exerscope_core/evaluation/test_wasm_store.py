"""The compiled WebAssembly component in its cache."""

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

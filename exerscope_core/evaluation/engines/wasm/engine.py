"""The WebAssembly engine, as evaluation sees it."""

import sys
import threading
from collections.abc import Sequence

from exerscope_core.errors import InputError
from exerscope_core.evaluation.engines.protocol import Data, Job, Result
from exerscope_core.evaluation.engines.wasm.component import BuildError
from exerscope_core.program import EngineName


class WasmEngine:
    name: EngineName = "wasm"

    def first_turns(self, job: Job) -> int:
        return 1

    def run(self, job: Job, turns: Sequence[int], cancel: threading.Event | None) -> list[Result]:
        from exerscope_core.evaluation.engines.wasm.runtime import borrowed_runtime

        data: Data = job.as_data(has_disk=False) | {"windows": sys.platform == "win32"}
        compile_once()
        with borrowed_runtime() as runtime:
            results = [runtime.run(data | {"turn": turn}, job.limits, cancel) for turn in turns]
        for result in results:
            result.data["files_read"] = [file["name"] for file in data["files"]]
        return results


def compile_once() -> None:
    from exerscope_core.evaluation.engines.wasm.runtime import borrowed_runtime

    try:
        with borrowed_runtime():
            pass
    except BuildError as error:
        raise InputError(f"The sandbox cannot be set up: {error}.") from None

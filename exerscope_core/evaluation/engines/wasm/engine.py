"""The WebAssembly engine, as evaluation sees it."""

import sys
import threading
from collections.abc import Iterator
from itertools import count

from exerscope_core.context.needed_python import defers_annotations
from exerscope_core.evaluation.engines.protocol import Data, Job, Result
from exerscope_core.evaluation.engines.wasm.runtime import borrowed_runtime
from exerscope_core.program import EngineName


class WasmEngine:
    name: EngineName = "wasm"

    def trials(self, job: Job, cancel: threading.Event | None) -> Iterator[list[Result]]:
        data: Data = job.as_data(None) | {"windows": sys.platform == "win32"}
        data["defers_annotations"] = defers_annotations(job.program)
        files_read = [file["name"] for file in data["files"]]
        for trial in count():
            with borrowed_runtime() as runtime:
                result = runtime.run(data | {"trial": trial}, job.limits, cancel)
            yield [result.model_copy(update={"files_read": files_read})]

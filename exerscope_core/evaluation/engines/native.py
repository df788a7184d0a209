"""The project's own interpreter, inside the kernel's boundary (`native`) or not (`guarded`).

Trial 0 is an ordinary run. The others run in a second worker, which was loaded with another hash
seed and another date, so that whatever rests on those shows as a difference.
"""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import count

from exerscope_core.context.installation import is_too_wide
from exerscope_core.context.interpreter import Interpreter
from exerscope_core.evaluation.engines.protocol import Data, Job, Result
from exerscope_core.evaluation.engines.worker import WorkerSpec
from exerscope_core.evaluation.engines.worker_pool import pool
from exerscope_core.program import EngineName

_CLOCKS = ("now", "future", "past")
"""The date in each of the first three trials. Later trials are in the future."""


@dataclass
class NativeEngine:
    name: EngineName
    interpreter: Interpreter
    _loading_varies: bool = False

    def trials(self, job: Job, cancel: threading.Event | None) -> Iterator[list[Result]]:
        cancel = cancel or threading.Event()
        run = partial(self._run_trial, job, self._data(job), cancel)
        with ThreadPoolExecutor(1) as executor:
            second = executor.submit(run, 1) if _needs_second_trial(job) else None
            try:
                results = [run(0), second.result()] if second else [run(0)]
            except KeyboardInterrupt:
                cancel.set()
                raise
        yield results
        for trial in count(len(results)):
            yield [run(trial)]

    def _run_trial(self, job: Job, data: Data, cancel: threading.Event, trial: int) -> Result:
        # A third worker is loaded only to vary what loading itself depended on.
        variant = 2 if trial == 2 and self._loading_varies else min(trial, 1)
        imitates = variant > 0 and job.hooks
        loading = data | {"trial": variant, "clock": _CLOCKS[variant], "imitates": imitates}
        spec = WorkerSpec(self.interpreter, self.name == "native", variant + 1, loading)
        call = loading | {"trial": trial, "clock": _CLOCKS[2 if trial == 2 else variant]}
        result, may_edit = None, True
        while result is None:  # This ends, because a new worker is never stale.
            with pool.borrowed(spec, may_edit=may_edit) as worker:
                result, may_edit = worker.call(call, job.limits, cancel), False
                self._loading_varies |= worker.loading_varies
        return result

    def _data(self, job: Job) -> Data:
        program = job.program
        # A script that lies directly in the home folder must not open all of that to itself.
        is_narrow = program.project and not is_too_wide(program.project.root)
        project = program.project if is_narrow else None
        data = job.as_data(project.root if project else None)
        data |= {"root": None, "import_roots": [], "buffers": {}}
        if project:
            entry, *others = data["files"]
            # A package with no `__init__.py` is listed as an empty one. Python finds it itself.
            others = [f for f in others if f["text"] or (project.root / f["name"]).is_file()]
            data |= {
                "files": [entry, *others],
                "root": str(project.root),
                "import_roots": list(map(str, project.import_roots)),
                "buffers": {
                    path.relative_to(project.root).as_posix(): text
                    for path, text in project.buffers.items()
                    if path.is_relative_to(project.root)
                },
            }
        # Loose code is loaded for each call, so that one worker can serve all such programs.
        preloads = bool(project) and program.call is not None and not program.stdin
        return data | {"has_packages": not self.interpreter.is_ours, "preloads": preloads}


def _needs_second_trial(job: Job) -> bool:
    """Whether code may run that the guest does not inspect. Of the rest it reports `may_vary`."""
    program = job.program
    texts = (program.entry.whole or program.entry.text, program.call or "")
    has_given_values = program.assume or (job.claims and job.tracks_unknowns)
    has_other_code = program.others or program.settings.setup or "import" in "".join(texts)
    is_ordinary = job.guess is None and job.probes is None
    return is_ordinary and bool(has_other_code or has_given_values or not job.traced)

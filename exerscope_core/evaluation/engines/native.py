"""The project's own interpreter, inside the kernel's boundary (`native`) or not (`guarded`).

Turn 0 is an ordinary run. The others run in a second worker, which was loaded with another hash
seed and another date, so that whatever rests on those shows as a difference.
"""

import ast
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass

from exerscope_core.context.installation import is_too_wide
from exerscope_core.context.interpreter import Interpreter
from exerscope_core.errors import InputError
from exerscope_core.evaluation.engines.protocol import Data, Job, Result
from exerscope_core.evaluation.engines.worker import Recipe, Worker
from exerscope_core.evaluation.engines.worker_pool import pool
from exerscope_core.program import EngineName
from exerscope_core.source import parse

_CLOCKS = ("now", "future", "past")
"""By turn, and by the worker's variant. Later turns are in the future."""
_WAYS_TO_VARY = re.compile(
    r"\b(import|set|frozenset|hash|id|eval|exec|open|getattr|globals|vars|object|lambda)\b|__"
)


@dataclass
class NativeEngine:
    name: EngineName
    interpreter: Interpreter
    _loading_varies: bool = False
    _loading_has_order: bool = False

    def first_turns(self, job: Job) -> int:
        """Code that has only the built-ins, and no way to a set or a hash, is the same in each."""
        program = job.program
        texts = [
            program.entry.whole or program.entry.text,
            program.call or "",
            *program.assume.values(),
        ]
        is_alone = not (program.others or program.settings.setup or (job.claims and job.prepared))
        return 1 if is_alone and job.traced and not any(map(_may_vary, texts)) else 2

    def run(self, job: Job, turns: Sequence[int], cancel: threading.Event | None) -> list[Result]:
        data = self._data(job)
        outcomes: dict[int, Result | BaseException] = {}

        def run_turn(turn: int) -> None:
            try:
                outcomes[turn] = self._run_turn(job, data, turn, cancel)
            except BaseException as error:
                outcomes[turn] = error

        helpers = [threading.Thread(target=run_turn, args=[t], daemon=True) for t in turns[1:]]
        for helper in helpers:
            helper.start()
        results = [self._run_turn(job, data, turns[0], cancel)]
        for turn, helper in zip(turns[1:], helpers, strict=True):
            helper.join()
            if isinstance(outcome := outcomes[turn], BaseException):
                raise outcome
            results.append(outcome)
        return results

    def _run_turn(self, job: Job, data: Data, turn: int, cancel: threading.Event | None) -> Result:
        variant = self._variant(turn)
        loading = data | {
            "turn": variant,
            "clock": _CLOCKS[variant],
            "imitates": bool(variant) and job.hooks,
        }
        recipe = Recipe(self.interpreter, self.name == "native", variant + 1, loading)
        call = loading | {"turn": turn, "clock": _CLOCKS[2 if turn == 2 else variant]}
        result = None
        while result is None:  # At most twice: a new worker is never stale.
            with pool.borrowed(recipe) as worker:
                result = worker.call(call, job.limits, cancel)
                self._note(worker)
        return result

    def _variant(self, turn: int) -> int:
        """A third worker is loaded only to vary what loading itself depended on."""
        if turn == 2 and (self._loading_varies or self._loading_has_order):
            return 2
        return min(turn, 1)

    def _note(self, worker: Worker) -> None:
        self._loading_varies |= worker.loading_varies
        self._loading_has_order |= worker.loading_has_order

    def _data(self, job: Job) -> Data:
        program = job.program
        # A script that lies directly in the home folder must not open all of that to itself.
        is_narrow = program.project and not is_too_wide(program.project.root)
        project = program.project if is_narrow else None
        data = job.as_data(has_disk=project is not None)
        data |= {"root": None, "import_roots": [], "buffers": {}}
        if project:
            files = [file | {"path": str(project.root / file["name"])} for file in data["files"]]
            # A package with no `__init__.py` is listed as an empty one. Python finds it itself.
            others = [f for f in files[1:] if f["text"] or (project.root / f["name"]).is_file()]
            data |= {
                "files": [files[0], *others],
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


def _may_vary(text: str) -> bool:
    has_views = ".keys" in text or ".items" in text  # Their operators give sets.
    if _WAYS_TO_VARY.search(text) or (has_views and not set(text).isdisjoint("-&|^")):
        return True
    try:
        nodes = ast.walk(parse(text.strip())) if "{" in text else ()
    except InputError:
        return True
    return any(isinstance(node, ast.Set | ast.SetComp) for node in nodes)

"""From a loaded call to its result, for a click and for a live update alike."""

import asyncio
from collections.abc import Callable

from remind_core.answer_risk import answer_risk, is_unproven
from remind_core.checks.read.timeline import Timeline
from remind_core.models.protocol import ChatModel
from remind_core.predict import predict
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.results import Result, Watch
from remind_server.lsp.state.snapshot import Snapshot, Versions


async def compute(
    server: ReMindServer,
    watch: Watch,
    snapshot: Snapshot,
    method: str = "evaluate",
    model: ChatModel | None = None,
    report: Callable[[str], None] | None = None,
) -> Result:
    """`snapshot` is the one that the watch was loaded from."""
    program, rounds = watch.basis.program, server.settings.rounds
    prediction = await predict(program, method=method, model=model, rounds=rounds, progress=report)
    if is_unproven(prediction):
        profile = await asyncio.shield(server.profile)
        prediction.risk = await server.analyse(answer_risk, program, prediction, profile)
    result = Result(watch, prediction, await server.analyse(Timeline, program, prediction.trace))
    watch.note_read(snapshot.root, prediction.files_read)
    watch.whole_files = await server.analyse(_beyond_the_slice, result, snapshot)
    return result


def _beyond_the_slice(result: Result, snapshot: Snapshot) -> Versions:
    """The modules in which evaluation used more than reading the code had foreseen."""
    prediction, watch = result.prediction, result.watch
    program = watch.basis.program
    imported = program.project.imported if program.project else ()
    foreseen = {file.name for file in (*program.files, *imported)}
    names = {name for name in prediction.files_read if name.endswith(".py")} - foreseen
    if prediction.method == "evaluate":
        unplaced = (line for line in result.timeline.by_line if not watch.placement.place(*line))
        names |= {file or program.entry.name for file, _ in unplaced}
        # Any statement may be the one that keeps a module from loading.
        if prediction.engine != "wasm" and any(c.kind == "loading" for c in prediction.conditions):
            names |= foreseen
    return snapshot.versions(None if name == program.entry.name else name for name in names)

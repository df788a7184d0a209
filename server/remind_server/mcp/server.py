"""The tools as an agent sees them: their descriptions, arguments, progress and failures."""

import asyncio
import json
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from importlib.metadata import version
from inspect import getdoc
from pathlib import Path
from typing import Annotated, Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field

from exerscope_core.errors import InputError
from exerscope_core.evaluation import evaluator
from exerscope_core.program import EngineSettings
from remind_core.examples.search.budget import DEFAULT_SECONDS, SearchOptions
from remind_core.models.concurrency import in_thread
from remind_server.mcp.results import Json, compact, sendable
from remind_server.mcp.tools import Tools
from remind_server.search_wording import activity

_INSTRUCTIONS = """\
Check what Python code does, instead of reasoning about it. The tools evaluate the saved files \
with the project's own Python, in a sandbox: nothing is written, and no network is reached. \
Paths start from the workspace's root, and values are repr text. The status `evaluated` is a \
fact, `conditional` holds if its `conditions` do, and `undecided` has a `reason`."""

_File = Annotated[str, Field(description="A Python file or notebook, such as shop/cart.py")]
_Call = Annotated[
    str | None,
    Field(
        description="An expression with the file's names, such as total([1, 2]) or "
        "Cart([]).add('tea'). Without it, the file is run as a script"
    ),
]
_Stdin = Annotated[str, Field(description="The code's standard input")]
_Assume = Annotated[
    Sequence[str],
    Field(
        description="Values for the outside world, each as EXPRESSION=VALUE in Python, such as "
        "fetch_rate('EUR')=1.08. An undecided result names the expressions"
    ),
]
_Setup = Annotated[
    Sequence[str],
    Field(description="Python statements that run first, such as the imports that a call needs"),
]
_Seconds = Annotated[
    float, Field(gt=0, le=120, description="The longest search, for each function")
]
_Trace = Annotated[
    dict[str, Any],
    Field(
        description='Your claim: {"output": "3"} or {"raises": "KeyError"}. To have your '
        'reasoning checked too, add "steps": one {"line": 4, "set": {"x": "1"}, "branch": true} '
        'for each statement in order, with "file" if it is in another, and {"skip": true} for '
        "steps left out"
    ),
]
_Context = Context[Any, Any]


class _Server(MCPServer[None]):
    async def call_tool(self, name: str, arguments: Json, context: _Context | None = None) -> Any:
        """Refuses an unknown argument, such as `engine`, which the SDK would pass over."""
        for tool in await self.list_tools():
            known = tool.input_schema["properties"]
            if tool.name == name and (unknown := sorted(arguments.keys() - known)):
                raise ToolError(f"{name} takes only {', '.join(known)}, and not {unknown[0]!r}.")
        return await super().call_tool(name, arguments, context)


def create_server(root: Path, settings: EngineSettings) -> MCPServer[None]:
    """`root` is a real path. No request can change it, the engine or the interpreter."""
    server = _Server(
        "remind", instructions=_INSTRUCTIONS, version=version("remind-lsp"), log_level="WARNING"
    )
    harmless = ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False)

    def tool(function: Callable[..., Any]) -> None:
        description = " ".join((getdoc(function) or "").split())
        server.add_tool(function, description=description, annotations=harmless)

    async def answer(
        context: _Context,
        assume: Sequence[str],
        setup: Sequence[str],
        work: Callable[[Tools, SearchOptions], Json],
        seconds: float = DEFAULT_SECONDS,
    ) -> CallToolResult:
        report = _reporter(context)

        def blocking(cancel: threading.Event) -> Json:
            if not evaluator.is_ready(settings):
                report("Compiling the sandbox, which is done once")
                evaluator.prepare(settings)
            options = SearchOptions(seconds, progress=lambda p: report(activity(p)), cancel=cancel)
            return work(Tools(root, settings, assume, setup), options)

        try:
            data = compact(await in_thread(blocking))
        except InputError as error:
            raise ToolError(sendable(str(error))) from None
        text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
        return CallToolResult(content=[TextContent(text=text)], structured_content=data)

    @tool
    async def predict(
        context: _Context,
        file: _File,
        call: _Call = None,
        trace: Annotated[bool, Field(description="Also give each step with its values")] = False,
        stdin: _Stdin = "",
        assume: _Assume = (),
        setup: _Setup = (),
    ) -> CallToolResult:
        """Compute what a Python call returns (`output`), raises or prints, without its side
        effects. Use it before you state what code does. `mutated` has the arguments that it
        changed, and `effects` the calls into the outside world that were not made. If it is
        `undecided`, give `assume` a value for each expression in `unknowns`."""

        def work(tools: Tools, options: SearchOptions) -> Json:
            return tools.predict(file, call, stdin, trace, options.cancel)

        return await answer(context, assume, setup, work)

    @tool
    async def inspect(
        context: _Context,
        file: _File,
        trace: _Trace,
        call: _Call = None,
        stdin: _Stdin = "",
        assume: _Assume = (),
        setup: _Setup = (),
    ) -> CallToolResult:
        """Check your claim about a call, or your step-by-step trace of it, against the code. If it
        is `wrong`, `findings` names the first step that is, and what holds there. It is proven
        only if it is `confirmed`."""

        def work(tools: Tools, options: SearchOptions) -> Json:
            return tools.inspect(file, call, stdin, trace, options.cancel)

        return await answer(context, assume, setup, work)

    @tool
    async def explore(
        context: _Context,
        file: _File,
        function: Annotated[str, Field(description="Such as total or Cart.total")],
        reach: Annotated[int | None, Field(description="A line of it, counted from 1")] = None,
        seconds: _Seconds = DEFAULT_SECONDS,
        assume: _Assume = (),
        setup: _Setup = (),
    ) -> CallToolResult:
        """Find a few short calls that together cover a function's branches, each with its computed
        answer, also those that raise. With `reach`, find one that gets to that line. Use it for
        edge cases and tests. A line in `uncovered_lines` may still be reachable."""

        def work(tools: Tools, options: SearchOptions) -> Json:
            return tools.explore(file, function, reach, options)

        return await answer(context, assume, setup, work, seconds)

    @tool
    async def diff(
        context: _Context,
        base: Annotated[str, Field(description="A git revision")] = "HEAD",
        paths: Annotated[Sequence[str], Field(description="Only these files or folders")] = (),
        functions: Annotated[Sequence[str], Field(description="Only those of these names")] = (),
        seconds: _Seconds = DEFAULT_SECONDS,
        assume: _Assume = (),
        setup: _Setup = (),
    ) -> CallToolResult:
        """After an edit, search each function that it touches, directly or through a helper, for a
        call on which it behaves otherwise than at a git revision. A function that `differs` has
        the `call`, the answers `before` and `after`, and the step where the paths part.
        `no-difference-found` is no proof: see `calls_compared` and `unreached_lines`."""

        def work(tools: Tools, options: SearchOptions) -> Json:
            return tools.diff(base, paths, functions, options)

        return await answer(context, assume, setup, work, seconds)

    return server


def _reporter(context: _Context) -> Callable[[str], None]:
    """For a worker thread. The protocol wants a number that only grows, so it is the time taken."""
    loop, began = asyncio.get_running_loop(), time.perf_counter()

    def report(message: str) -> None:
        sending = context.report_progress(time.perf_counter() - began, message=sendable(message))
        wait([asyncio.run_coroutine_threadsafe(sending, loop)], timeout=1)

    return report

"""Chooses the engine that evaluates a project's calls, and says why."""

from dataclasses import dataclass
from pathlib import Path

from exerscope_core.context.interpreter import Interpreter, find_interpreter
from exerscope_core.context.needed_python import possible_versions, too_new
from exerscope_core.errors import InputError
from exerscope_core.program import EngineName, EngineSettings, Program
from exerscope_core.runs import confinement


@dataclass(frozen=True)
class Choice:
    engine: EngineName
    interpreter: Interpreter | None
    """`None` for `wasm`, which starts none."""
    reason: str
    """One sentence."""
    lacks_interpreter: bool = False
    """True if `wasm` stands in for a newer Python than ours, which the project does not have."""


def choose_engine(root: Path | None, settings: EngineSettings) -> Choice:
    """Starts no process. `guarded` is chosen only if the settings name it."""
    if not settings.trusted:
        return Choice("wasm", None, "The workspace is not trusted, so its Python is not started.")
    if settings.engine == "wasm":
        return Choice("wasm", None, "You chose the WebAssembly engine.")
    interpreter = find_interpreter(root, settings)
    if settings.engine == "guarded":
        reason = "You chose the guarded engine, whose guards native code can get round."
        return Choice("guarded", interpreter, reason)
    obstacle = confinement.self_test()
    if obstacle is None:
        return Choice("native", interpreter, "Landlock and seccomp hold on this machine.")
    if settings.engine == "native":
        raise InputError(f"The native engine cannot run. {obstacle}")
    return Choice("wasm", None, obstacle)


def choose_for(program: Program) -> Choice:
    """As `choose_engine`, but `auto` does not give our own Python code that is too new for it."""
    root = program.project.root if program.project else None
    choice = choose_engine(root, program.settings)
    interpreter = choice.interpreter
    if not (program.settings.engine == "auto" and interpreter and interpreter.is_ours):
        return choice
    if (found := too_new(program, interpreter.version)) is None:
        return choice
    if possible_versions(program)[-1] < found.needed:
        return choice  # The code is too new for the project too, and the failure will say so.
    reason = f"{found.statement}, and the project has no interpreter of its own."
    return Choice("wasm", None, reason, lacks_interpreter=True)

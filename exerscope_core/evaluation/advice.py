"""Says what would get an evaluation further: a line of set-up, an interpreter, another engine."""

import re
from dataclasses import replace

from exerscope_core.context.interpreter import how_to_choose
from exerscope_core.context.needed_python import why_too_old
from exerscope_core.context.slices.stand_ins import MISSING_MODULE
from exerscope_core.evaluation.agreement import before_first_exception, withdrawn
from exerscope_core.evaluation.choice import Choice
from exerscope_core.evaluation.engines.protocol import Result
from exerscope_core.program import Program
from exerscope_core.traces.execution import Execution, Reason

_WHERE = "to [tool.remind] in pyproject.toml"
_NEEDS_FLASK = re.compile(r"Working outside of (application|request) context")
_NEEDS_DJANGO = re.compile(r"settings are not configured|(Apps|Models) aren't loaded yet")
_DJANGO = (
    "import os, django; os.environ['DJANGO_SETTINGS_MODULE'] = 'YOUR_PROJECT.settings'; "
    "django.setup()"
)
_FLASK_APP = re.compile(r"^(?:def (create_app|make_app)\(|(\w+) *= *(?:flask\.)?Flask\()", re.M)
_MOST_NAMED = 3


def with_advice(execution: Execution, program: Program, choice: Choice, first: Result) -> Execution:
    text = first.data.get("message") or ""
    setup = _flask_line(program) if _NEEDS_FLASK.search(text) else None
    setup = _DJANGO if _NEEDS_DJANGO.search(text) else setup
    if setup and execution.raises:  # A real caller has the context, so this is no result.
        place = execution.raised_at.model_dump() if execution.raised_at else {}
        cause = text.splitlines()[0].rstrip(".")
        reason = Reason(message=f"The call needs its application to be set up: {cause}.", **place)
        events = before_first_exception(execution)
        execution = replace(withdrawn(execution, reason), events=events, complete=False)
    if execution.reason and (setup or (execution.status == "crashed" and first.error_class)):
        advice = _for_loading(first.error_class, text, setup, program.settings.in_editor)
        execution.reason.message = f"{execution.reason.message} {advice}".strip()
    execution = with_age_advice(execution, program, choice)
    missing = [] if execution.decided else [m for m in first.missing_modules if m != MISSING_MODULE]
    notes = [*execution.notes, *_engine_notes(program, choice, missing)]
    return replace(execution, notes=notes, missing_packages=missing)


def with_age_advice(execution: Execution, program: Program, choice: Choice) -> Execution:
    """Says so if a failure, or the need for slices, may come from too old an interpreter."""
    interpreter, reason = choice.interpreter, execution.reason
    failure = " ".join([execution.raises or "", reason.message if reason else "", *execution.notes])
    if not (interpreter and (why := why_too_old(program, interpreter, failure))):
        return execution
    if reason:
        reason.message = f"{reason.message} {why}"
    elif execution.raises == "SyntaxError" and interpreter.is_ours:  # From a late import.
        events = before_first_exception(execution)
        return replace(withdrawn(execution, Reason(message=why)), events=events, complete=False)
    else:
        execution = replace(execution, notes=[*execution.notes, why])
    return execution


def _for_loading(error_class: str, text: str, setup: str | None, in_editor: bool) -> str:
    if setup:
        option = "" if in_editor else ", or give it as --setup"
        return f'Add `setup = "{setup}"` {_WHERE}{option}.'
    if error_class == "builtins.KeyError" and re.fullmatch(r"'[A-Z][A-Z0-9_]*'", text):
        return f'If that is a variable, add `env = {{ {text[1:-1]} = "..." }}` {_WHERE}.'
    if error_class.startswith("builtins.") and error_class != "builtins.RuntimeError":
        return ""
    return f'If something has to run first, add `setup = "..."` or `env` {_WHERE}.'


def _flask_line(program: Program) -> str:
    files = (*program.files, *(program.project.imported if program.project else ()))
    module, name, app = "YOUR_APP", "create_app", "create_app()"
    for file in files:
        if found := _FLASK_APP.search(file.whole or file.text):
            module, name = file.module, found[1] or found[2]
            app = f"{name}()" if found[1] else name
            break
    return f"from {module} import {name}; {app}.test_request_context().push()"


def _engine_notes(program: Program, choice: Choice, missing: list[str]) -> list[str]:
    names, settings = ", ".join(missing[:_MOST_NAMED]), program.settings
    lack = f"No interpreter was found for the project, so {names} is missing."
    lack += f" To choose one, {how_to_choose(settings)}."
    if choice.interpreter is None:
        notes = [] if settings.engine == "wasm" else [f"WebAssembly was used. {choice.reason}"]
        if missing and choice.lacks_interpreter:
            notes.append(lack)
        elif missing and settings.trusted:
            guarded = "`--engine guarded`"
            guarded = "The guarded engine, in Choose engine," if settings.in_editor else guarded
            notes.append(
                f"WebAssembly has no installed packages, such as {names}. {guarded} uses "
                "your own Python, but only Python's audit hooks guard it: native code in a package "
                "can still change your files, start programs and reach the network."
            )
        return notes
    if missing and choice.interpreter.is_ours:
        return [lack]
    return [f"{choice.interpreter.path} does not have {names}."] if missing else []

"""`remind doctor`."""

import argparse
import textwrap
from pathlib import Path
from typing import Any

from exerscope_core.context.interpreter import Interpreter
from exerscope_core.context.python_version import OLDEST_SUPPORTED, declared_python
from exerscope_core.context.settings import read_settings, with_project
from exerscope_core.context.workspace import workspace_of
from exerscope_core.errors import InputError
from exerscope_core.evaluation.choice import Choice, choose_engine
from exerscope_core.runs import confinement
from exerscope_core.runs.probe import probe
from remind_server.cli.options import add_engine_options, engine_settings
from remind_server.cli.status import Exit
from remind_server.cli.terminal import plain, print_json

_LABEL_WIDTH = 13


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--workspace", metavar="DIR", type=Path, help="default: the one around you")
    parser.add_argument("--json", action="store_true", help="print JSON alone")
    add_engine_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.workspace and not arguments.workspace.is_dir():
        raise InputError(f"The workspace {arguments.workspace} is not a folder.")
    folder = (arguments.workspace or Path()).resolve()
    root = folder if arguments.workspace else workspace_of(folder / "any.py")
    settings = with_project(engine_settings(arguments), root, folder)
    choice = choose_engine(root, settings)
    interpreter, problems = _examine(choice, root)
    obstacle = confinement.self_test()
    findings = {
        "version": 1,
        "workspace": str(root),
        "engine": choice.engine,
        "reason": choice.reason,
        "interpreter": interpreter,
        "confinement": {"holds": obstacle is None, "reason": obstacle},
        "setup": list(settings.setup),
        "env": None if settings.env is None else list(settings.env),
        "assume": list(read_settings(root).assume),
        "problems": problems,
    }
    print_json(findings) if arguments.json else _show(findings)
    return Exit.NO_ANSWER if problems else Exit.OK


def _examine(choice: Choice, root: Path) -> tuple[dict[str, Any] | None, list[str]]:
    """The interpreter, which is started as the engine would start it, and what is wrong."""
    problems = []
    if (declared := declared_python(root)) and declared < OLDEST_SUPPORTED:
        problems.append("The project is for Python {}.{}, and ReMind needs 3.10.".format(*declared))
    found = choice.interpreter
    if found is None:
        return None, problems
    version = found.version and "{}.{}".format(*found.version)
    try:
        version = probe(found, confine=choice.engine == "native")
    except InputError as error:
        problems.append(str(error))
    return _describe(found, version), problems


def _describe(found: Interpreter, version: str | None) -> dict[str, Any]:
    return {
        "path": found.path,
        "version": version,
        "source": found.source,
        "wanted": found.wanted,
        "sees_packages": not found.is_ours,
        "readable": list(found.readable),
    }


def _show(findings: dict[str, Any]) -> None:
    is_confined = findings["confinement"]["holds"]
    names = findings["env"]
    rows = {
        "Workspace": findings["workspace"],
        "Engine": f"{findings['engine']}\n{findings['reason']}",
        "Interpreter": _interpreter_in_words(findings["interpreter"]),
        "Studies": "confined" if is_confined else "in WebAssembly, or with --allow-unconfined",
        "Set-up": "\n".join(code.strip() for code in findings["setup"]) or "none",
        "Environment": "not given" if names is None else ", ".join(names) or "empty",
        "Assumed": "\n".join(findings["assume"]),
        "Problems": "\n".join(findings["problems"]),
    }
    for label, text in rows.items():
        if text:
            body = textwrap.indent(plain(text), " " * _LABEL_WIDTH).lstrip()
            print(f"{label:{_LABEL_WIDTH}}{body}")


def _interpreter_in_words(found: dict[str, Any] | None) -> str:
    if found is None:
        return "CPython in WebAssembly, with the standard library alone"
    version = f"Python {found['version']}" if found["version"] else "Of unknown version"
    lines = [found["path"], f"{version}: {found['source']}."]
    if not found["sees_packages"]:
        lines.append("It sees the standard library alone. For your packages, add --python PATH.")
    if found["wanted"]:
        lines.append(f"The project is for Python {found['wanted']}.")
    return "\n".join(lines)

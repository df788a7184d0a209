"""`remind mcp`: tools for a coding agent, on standard input and output."""

import argparse
import os
from importlib.util import find_spec
from pathlib import Path

from exerscope_core.context.workspace import real_path
from exerscope_core.errors import InputError
from remind_server.cli.options import add_engine_options, engine_settings
from remind_server.cli.status import Exit


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--workspace", metavar="DIR", type=Path, help="all that the tools see; default: this folder"
    )
    add(
        "--engine",
        choices=["auto", "native", "wasm"],
        default="auto",
        help="default: auto, which is native where the kernel can confine it, and else wasm",
    )
    add_engine_options(parser, engine=False)


def run(arguments: argparse.Namespace) -> int:
    if find_spec("mcp") is None:
        raise InputError("remind mcp needs an extra: pip install 'remind-lsp[mcp]'.")
    root = real_path(arguments.workspace or Path())
    if not root.is_dir():
        raise InputError(f"The workspace {arguments.workspace} is not a folder.")
    # Some agents start their servers in one of these, whatever project is open.
    if not arguments.workspace and root in (root.parent, real_path(Path(os.path.expanduser("~")))):
        raise InputError(f"{root} is no project's folder: name one with --workspace.")

    from remind_server.mcp.server import create_server

    create_server(root, engine_settings(arguments)).run()
    return Exit.OK

"""`remind cfg`."""

import argparse
import io
import sys
from pathlib import Path

from exerscope_core.cfg import build_cfg
from exerscope_core.cfg.formats import as_dot, as_mermaid, describe
from exerscope_core.source import lines_of, parse, read_source
from exerscope_core.syntax.functions import find_function
from remind_server.cli.status import Exit
from remind_server.cli.terminal import plain, print_json

_TEXT_FORMATS = {"text": describe, "mermaid": as_mermaid, "dot": as_dot}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument(
        "function",
        nargs="?",
        metavar="FUNCTION",
        help="a name such as `total` or `Cart.total` (default: the file's top level)",
    )
    parser.add_argument("--format", choices=["json", *_TEXT_FORMATS], default="json")


def run(arguments: argparse.Namespace) -> int:
    text = read_source(arguments.file)
    tree = parse(text, arguments.file.name)
    scope = tree if arguments.function is None else find_function(tree, arguments.function).node
    cfg = build_cfg(scope, lines_of(text))
    if arguments.format == "json":
        print_json(cfg.as_json())
    else:
        if isinstance(sys.stdout, io.TextIOWrapper):  # Graphviz and Mermaid read no other.
            sys.stdout.reconfigure(encoding="utf-8")
        print(plain(_TEXT_FORMATS[arguments.format](cfg)))
    return Exit.OK

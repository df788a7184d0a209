"""`remind serve`: the language server, on standard input and output."""

import argparse
import sys

from remind_server.lsp.log import start_log
from remind_server.streams import take_standard_streams


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--stdio", action="store_true", help="accepted because many clients pass it; the default"
    )


def run(arguments: argparse.Namespace) -> int:
    incoming, outgoing = take_standard_streams()
    start_log()
    # A thread that parses must hand the interpreter back to the event loop quickly.
    sys.setswitchinterval(0.001)

    from remind_server.lsp.application import create_server

    server = create_server()
    server.start_io(incoming, outgoing)
    return server.protocol.exit_status

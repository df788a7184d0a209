"""`remind serve`: the language server, on standard input and output."""

import argparse
import logging
import os
import sys
from typing import BinaryIO


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--stdio", action="store_true", help="accepted because many clients pass it; the default"
    )


def run(arguments: argparse.Namespace) -> int:
    incoming, outgoing = _take_standard_streams()
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(name)s: %(message)s")
    # pygls logs whole messages, and the one with the settings holds a key.
    logging.getLogger("pygls").setLevel(logging.CRITICAL)
    # A thread that parses must hand the interpreter back to the event loop quickly.
    sys.setswitchinterval(0.001)

    from remind_server.lsp.application import create_server

    server = create_server()
    server.start_io(incoming, outgoing)
    return server.protocol.exit_status


def _take_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Keeps the protocol from any `print`, C library or child process."""
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return incoming, outgoing

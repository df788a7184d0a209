"""Messages that come out of turn, sent to a real server as they are."""

import json
import subprocess

import pytest

from tests.support.command import COMMAND

NOT_INITIALIZED, INVALID_REQUEST = -32002, -32600
URI = "untitled:one"
LENSES = ("textDocument/codeLens", {"textDocument": {"uri": URI}})
INITIALIZE = ("initialize", {"capabilities": {}})


class Connection:
    def __init__(self, process):
        self.process = process

    def notify(self, method, params=None, **more):
        message = {"jsonrpc": "2.0", "method": method, **more}
        body = json.dumps(message | ({"params": params} if params else {})).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def ask(self, method, params=None):
        self.notify(method, params, id=1)
        length = 0
        while header := self.process.stdout.readline().strip():
            if header.startswith(b"Content-Length"):
                length = int(header.split()[1])
        return json.loads(self.process.stdout.read(length))

    def refusal(self, method, params=None):
        return self.ask(method, params)["error"]["code"]


@pytest.fixture
def server(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "serve"], cwd=tmp_path, **pipes) as process:
        yield Connection(process)
        process.kill()


def test_each_request_out_of_turn_is_refused(server):
    for request in (LENSES, ("shutdown",), ("no/such",), ("textDocument/hover", {"bad": 1})):
        assert server.refusal(*request) == NOT_INITIALIZED
    document = {"uri": URI, "languageId": "python", "version": 0, "text": "def f(): pass"}
    server.notify("textDocument/didOpen", {"textDocument": document})

    assert "capabilities" in server.ask(*INITIALIZE)["result"]
    assert server.refusal(*INITIALIZE) == INVALID_REQUEST
    assert server.ask(*LENSES)["result"] == []  # The early notification was dropped.
    server.notify("textDocument/didOpen", {"textDocument": document})
    assert server.ask(*LENSES)["result"]

    assert server.ask("shutdown")["result"] is None
    for request in (LENSES, ("shutdown",), INITIALIZE):
        assert server.refusal(*request) == INVALID_REQUEST
    server.notify("exit")
    assert server.process.wait(60) == 0


def test_exit_with_no_shutdown_is_a_failure(server):
    server.notify("exit")
    assert server.process.wait(60) == 1

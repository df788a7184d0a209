"""How the language server feels in an editor: lenses, hovers under load, and memory.

    python -m benchmarks.editor [lenses] [hovers] [memory]

The client here reads plain JSON, so that the times are the server's and the pipe's.
"""

import argparse
import inspect
import itertools
import json
import os
import re
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from statistics import median, quantiles

import psutil
from radon.complexity import cc_visit

from tests.support.command import COMMAND
from tests.support.model_server import ScriptedServer

TEXT = inspect.getsource(argparse)
SMALL = """\
def total(numbers):
    result = 0
    for number in numbers:
        if number > 1:
            result += number
    return result
"""
FIRST_STATEMENT = TEXT.count("\n") + 1
"""The line of `result = 0`, where the small function follows the file."""


class Client:
    def __init__(self, folder, **settings):
        self.folder = Path(folder)
        self._state = tempfile.TemporaryDirectory()
        self.process = subprocess.Popen(
            [*COMMAND, "serve"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={
                **os.environ,
                "OPENAI_API_KEY": "",
                "REMIND_MODEL": "",
                "REMIND_STATE_DIR": self._state.name,
            },
        )
        self._numbers = itertools.count(1)
        options = {"cache": False, "uiCommands": True, **settings}
        root = self.folder.as_uri()
        self.ask("initialize", rootUri=root, capabilities={}, initializationOptions=options)
        self.tell("initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()
        self._state.cleanup()

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def tell(self, method, **params):
        self._send(method=method, params=params)

    def start(self, method, **params):
        self._send(id=(number := next(self._numbers)), method=method, params=params)
        return number

    def ask(self, method, **params):
        number = self.start(method, **params)
        while True:
            headers = b"".join(itertools.takewhile(bytes.strip, self.process.stdout))
            length = int(re.search(rb"Length: (\d+)", headers)[1])
            message = json.loads(self.process.stdout.read(length))
            if message.get("id") == number:
                if "error" in message:
                    raise SystemExit(message["error"]["message"])
                return message["result"]

    def open(self, text):
        uri = (self.folder / f"file{next(self._numbers)}.py").as_uri()
        item = {"uri": uri, "languageId": "python", "version": 0, "text": text}
        self.tell("textDocument/didOpen", textDocument=item)
        return uri

    def replace_line(self, uri, line, text):
        start, end = ({"line": number, "character": 0} for number in (line, line + 1))
        self.tell(
            "textDocument/didChange",
            textDocument={"uri": uri, "version": next(self._numbers)},
            contentChanges=[{"range": {"start": start, "end": end}, "text": text + "\n"}],
        )

    def lenses(self, uri):
        lenses = self.ask("textDocument/codeLens", textDocument={"uri": uri})
        assert lenses
        assert all("command" in lens for lens in lenses)
        return lenses

    def wait_for(self, uri, words):
        """Until a lens has these words."""
        deadline = time.monotonic() + 60
        while not any(words in lens["command"]["title"] for lens in self.lenses(uri)):
            assert time.monotonic() < deadline, f"no lens said {words}"
            time.sleep(0.03)

    def predict(self, uri, call, how=ask, **more):
        arguments = [{"uri": uri, "call": call, **more}]
        return how(self, "workspace/executeCommand", command="remind.predict", arguments=arguments)


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def copies(count, tag):
    """Copies of the file, in which no two functions have the same text."""
    renamed = (re.sub(r"(?m)^(\s*def \w+)", rf"\1_{tag}_{n}", TEXT) for n in range(count))
    return "".join(renamed)


def edited_line(text):
    """The number and text of a statement in the longest method."""
    lines = text.split("\n")
    return next((n, line) for n, line in enumerate(lines) if "seen_actions = set()" in line)


def time_lenses(client, text, call=None):
    """Seconds until lenses after opening, and after a one-line edit."""
    line, code = edited_line(text)
    start = time.perf_counter()
    uri = client.open(text)
    client.lenses(uri)
    opening = time.perf_counter() - start
    if call:
        client.predict(uri, call)

    def edit(number):
        client.replace_line(uri, line, f"{code}; edit = {number}")
        client.lenses(uri)

    editing = median(seconds(lambda number=number: edit(number)) for number in range(5))
    client.tell("textDocument/didClose", textDocument={"uri": uri})
    return opening, editing


def time_live_lenses(client):
    """Seconds until lenses after an edit that takes a live result away."""
    uri = client.open(TEXT + SMALL)
    client.predict(uri, "total([1, 2])")
    times = []
    for number in range(1, 4):
        start = time.perf_counter()
        client.replace_line(uri, FIRST_STATEMENT, f"    result = {number}")
        client.lenses(uri)
        times.append(time.perf_counter() - start)
        client.wait_for(uri, f"→ {number + 2} ")
    client.tell("textDocument/didClose", textDocument={"uri": uri})
    return median(times)


def lenses(folder):
    start = time.perf_counter()
    with Client(folder) as client:
        count = len(client.lenses(client.open(TEXT)))
        cold = time.perf_counter() - start
        rows = [
            (
                median(seconds(lambda: cc_visit(TEXT)) for _ in range(3)),
                *time_lenses(client, copies(1, turn)),
                time_lenses(client, TEXT + SMALL, "total([1, 2])")[1],
                time_live_lenses(client),
                *time_lenses(client, copies(10, f"large{turn}")),
            )
            for turn in range(5)
        ]
    radon, opening, editing, shown, live, large_opening, large_editing = map(
        median, zip(*rows, strict=True)
    )
    print(f"argparse.py: {TEXT.count(chr(10)):,} lines, {count} lenses")
    print(f"  radon's cc_visit             {radon * 1000:7.1f} ms")
    report("lenses after an edit", editing, radon, "radon", 1)
    report("likewise, with a result shown", shown, radon, "radon", 1)
    report("likewise, in its function", live, radon, "radon", 1)
    report("lenses after opening", opening, radon, "radon", 8)
    report("ten times as large, edit", large_editing, editing, "the file itself", 12)
    report("ten times as large, opening", large_opening, opening, "the file itself", 12)
    print(f"  cold start to first lenses   {cold * 1000:7.1f} ms")


def report(label, time_taken, base, base_name, target):
    ratio = f"{time_taken / base:.2f} x {base_name} (target: at most {target})"
    print(f"  {label:29} {time_taken * 1000:7.2f} ms  {ratio}")


def hovers(folder):
    release = threading.Event()

    def respond(_):
        release.wait(120)
        return "too late"

    with ScriptedServer(respond) as model, Client(folder, model="m", baseUrl=model.url) as client:
        uri = client.open(SMALL)
        client.predict(uri, "total([1, 2, 3, 4])", method="evaluate")
        at = {"textDocument": {"uri": uri}, "position": {"line": 4, "character": 13}}
        assert client.ask("textDocument/hover", **at)

        def percentile():
            times = [seconds(lambda: client.ask("textDocument/hover", **at)) for _ in range(2000)]
            return quantiles(times, n=20)[-1]

        percentile()
        idle = percentile()
        for number in range(8):
            client.predict(client.open(SMALL), f"total([{number}])", Client.start)
        deadline = time.monotonic() + 60
        while len(model.requests) < 8:
            assert time.monotonic() < deadline, "the predictions did not reach the model"
            client.ask("textDocument/hover", **at)
        loaded = percentile()
        release.set()
    print("hovers, 95th percentile of 2,000")
    print(f"  idle                         {idle * 1000:7.2f} ms")
    report("eight predictions waiting", loaded, idle, "idle", 2)


def memory(folder):
    line, code = edited_line(TEXT)
    with Client(folder, liveDelay=0) as client:
        uri = client.open(TEXT + SMALL)
        client.predict(uri, "total([1, 2, 3])")
        server, sizes = psutil.Process(client.process.pid), {}
        for number in range(1, 2001):
            if number % 2:
                client.replace_line(uri, line, f"{code}; edit = {number}")
            else:
                client.replace_line(uri, FIRST_STATEMENT, f"    result = {number}")
            if number % 10 == 0:
                client.wait_for(uri, f"→ {number + 5} ")
            if number in (200, 2000):
                time.sleep(1)  # The call's own process ends.
                family = [server, *server.children(recursive=True)]
                sizes[number] = sum(each.memory_info().rss for each in family) / 2**20
    print("memory with the engine's workers, where each tenth edit waits for its live value")
    print(f"  after 200 edits              {sizes[200]:7.1f} MB")
    growth = f"{sizes[2000] / sizes[200]:.2f} x (target: at most 1.2)"
    print(f"  after 2,000 edits            {sizes[2000]:7.1f} MB  {growth}")


def main():
    parts = {part.__name__: part for part in (lenses, hovers, memory)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    for name in parser.parse_args().parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](folder)


if __name__ == "__main__":
    main()

"""A scripted OpenAI-compatible server on loopback. It shows plumbing, never accuracy."""

import json
import re
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from remind_core.agents.prompts import prompt
from remind_core.study.gateway import GREETING

PROMPT_TOKENS, COMPLETION_TOKENS = 100, 20
RETRY_AT_ONCE = {"retry-after-ms": "1"}
HANG = object()
"""A response that never comes. The connection is held until the server closes."""


@dataclass
class Response:
    """An HTTP response as it is. `body` is JSON data, or else text."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Stream:
    """Server-sent events, sent as they are made: JSON data, raw text, or `HANG`."""

    events: Iterable


DONE = "data: [DONE]\n\n"


def chunk(content=None, finish_reason=None, **delta):
    choice = {"index": 0, "delta": {"content": content, **delta}, "finish_reason": finish_reason}
    return {"object": "chat.completion.chunk", "choices": [choice]}


def _streamed(body, with_usage):
    """The events in which a server sends this completion."""
    (choice,) = body["choices"]
    for name, value in choice["message"].items():
        parts = [value]
        if isinstance(value, str) and name != "role":
            parts = [value[: len(value) // 2], value[len(value) // 2 :]]
        yield from (chunk(**{name: part}) for part in parts)
    ending = {name: value for name, value in choice.items() if name != "message"}
    yield {"choices": [{**ending, "delta": {}}]}
    if with_usage:
        yield {"choices": [], "usage": body["usage"]}
    yield DONE


def completion(content, finish_reason="stop", prompt_tokens=PROMPT_TOKENS, **message):
    """It is streamed if the request asks for that."""
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": content, **message},
        "finish_reason": finish_reason,
    }
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": COMPLETION_TOKENS}
    body = {"object": "chat.completion", "choices": [choice], "usage": usage}
    return Response(body, headers=dict(RETRY_AT_ONCE))


def error(status, message="Scripted failure", **fields):
    """A failure that the client may retry at once."""
    return Response({"error": {"message": message, **fields}}, status, dict(RETRY_AT_ONCE))


class ScriptedServer:
    """`respond(body)` gives a reply's text, JSON data for it, a `Response`, a `Stream` or `HANG`.

    Each request has a thread of its own. `requests`, `headers` and `paths` hold them in order of
    arrival. `models` is what the server lists. Without `streams`, it ignores `stream`.
    A study's greeting gets `greeting`, and goes into `greetings` alone.
    """

    def __init__(self, respond, *, streams=True, models=({"id": "scripted"},)):
        self.respond = respond
        self.streams = streams
        self.models = models
        self.greeting = "OK"
        self.greetings = []
        self.gets = []
        self.paths = []
        self.requests = []
        self.headers = []
        self.closing = threading.Event()
        self.hung_up = threading.Event()
        """Set once a connection has broken."""
        self._arrived = threading.Condition()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.script = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def agents(self):
        return [agent_of(body) for body in self.requests]

    def wait_for(self, count):
        """Blocks until that many requests have arrived."""
        with self._arrived:
            assert self._arrived.wait_for(lambda: len(self.requests) >= count, timeout=120)

    def _answer(self, body, headers, path):
        if is_greeting(body):
            self.greetings.append(body)
            result = self.greeting
        else:
            with self._arrived:
                self.paths.append(path)
                self.requests.append(body)
                self.headers.append({name.lower(): value for name, value in headers.items()})
                self._arrived.notify_all()
            result = self.respond(body)
        if result is HANG or isinstance(result, Response | Stream):
            return result
        return completion(result if isinstance(result, str) else json.dumps(result))


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.server.script.hung_up.set()

    def do_GET(self):
        self.server.script.gets.append(self.path)
        models = self.server.script.models
        is_whole = isinstance(models, Response)
        self._send(models if is_whole else Response({"object": "list", "data": models}))

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        if len(data := self.rfile.read(length)) < length:
            raise ConnectionResetError
        script, body = self.server.script, json.loads(data)
        response = script._answer(body, self.headers, self.path)
        if response is HANG:
            self._hang()
        elif isinstance(response, Stream):
            self._stream(response.events, RETRY_AT_ONCE)
        elif script.streams and body.get("stream") and _is_completion(response):
            self._stream(_streamed(response.body, "stream_options" in body), response.headers)
        else:
            self._send(response)

    def _hang(self):
        self.server.script.closing.wait()
        raise ConnectionAbortedError

    def _stream(self, events, headers):
        self._begin(200, "text/event-stream", {"Transfer-Encoding": "chunked", **headers})
        for event in events:
            if event is HANG:
                self._hang()
            data = (event if isinstance(event, str) else f"data: {json.dumps(event)}\n\n").encode()
            self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
        self.wfile.write(b"0\r\n\r\n")

    def _send(self, response):
        is_text = isinstance(response.body, str)
        payload = (response.body if is_text else json.dumps(response.body)).encode()
        kind = "text/html" if is_text else "application/json"
        self._begin(response.status, kind, {"Content-Length": len(payload), **response.headers})
        self.wfile.write(payload)

    def _begin(self, status, content_type, headers):
        self.send_response(status)
        for name, value in {"Content-Type": content_type, **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


def _is_completion(response):
    return isinstance(response.body, dict) and response.body.get("object") == "chat.completion"


def is_greeting(body):
    return body["messages"][0]["content"] == GREETING.messages[0].content


def in_turn(*responses):
    """A `respond` that gives these, one for each request."""
    remaining = iter(responses)
    return lambda body: next(remaining)


def agent_of(body):
    """Who asks: executor, refinement, mutator, inspector, cot, coc, mutation (its rewrite), rhda,
    rhda-reflect or rhda-amend. `None` for a request that is no method's."""
    first, last = (body["messages"][i]["content"] for i in (0, -1))
    for name in ("rhda_reflect", "rhda_amend"):
        if last.startswith(prompt(name)):
            return name.replace("_", "-")
    for name in ("executor", "mutator", "inspector", "cot", "coc", "mutation", "rhda"):
        if first.startswith(prompt(name, answer_format="")):
            return "refinement" if name == "executor" and len(body["messages"]) > 2 else name
    return None


def _block(body, title):
    task = next(m["content"] for m in body["messages"] if m["role"] == "user")
    found = re.search(rf"^{title}:\n(`{{3,}})\w*\n(.*?)\n\1$", task, re.M | re.S)
    return found and found[2]


def code_of(body):
    """The entry file that a request shows. Numbered lines are put back on their own lines."""
    shown = _block(body, "Code")
    if agent_of(body) not in ("executor", "refinement", "inspector"):
        return shown + "\n"
    lines = {int(n): text for n, text in re.findall(r"^ *(\d+) \| (.*)$", shown, re.M)}
    return "".join(lines.get(number, "") + "\n" for number in range(1, max(lines) + 1))


def call_of(body):
    """`None` for a script, and for a request to rewrite code."""
    return _block(body, "Call")


def stdin_of(body):
    shown = _block(body, "Standard input")
    return "" if shown is None else shown + "\n"


def reply_with(body, output=None, *, raises=None, stdout=None, steps=({"skip": True},)):
    """A well-formed reply to any method's request, with this answer where one is asked for.

    Rewrites are the code itself with a comment at its end, and reviewers find no fault.
    """
    match agent_of(body):
        case "executor" | "refinement":
            return json.dumps(
                {"steps": list(steps), "output": output, "raises": raises, "stdout": stdout}
            )
        case "mutator":
            kinds = ("semantic", "structural")
            return json.dumps({kind: f"{code_of(body)}# {kind}\n" for kind in kinds})
        case "mutation":
            return f"````python\n{code_of(body)}# rewritten\n````"
        case "inspector":
            return json.dumps({"analysis": "All steps hold.", "faults": []})
        case "rhda-reflect":
            return "Each part holds.\nVERDICT: SOUND"
    answer = f"raises {raises}" if raises else f"\n{stdout or ''}" if output is None else output
    return f"Step by step.\n[ANSWER]{answer}[/ANSWER]"


def answering(output=None, **ending):
    """A `respond` that always gives this answer."""
    return lambda body: reply_with(body, output, **ending)

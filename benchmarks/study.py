"""How a study performs: `python -m benchmarks.study [speed|memory|kills|humaneval|truths]`.

The server is scripted, so nothing here measures a model. Needs a POSIX system.
"""

import argparse
import asyncio
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from exerscope_core.datasets.detect import read_dataset
from remind_core.study.verdicts import read_verdicts
from tests.support.command import COMMAND
from tests.support.model_server import DONE, ScriptedServer, chunk
from tests.support.shared import data
from tests.support.study import KillDrill, doubler, doubling_rows, write_rows

LATENCY, CONCURRENCY = 2, 512
IDEAL = CONCURRENCY / LATENCY


def study(*words):
    """Runs the command, and gives its peak memory in MB and its processor time in seconds."""
    process = subprocess.Popen([*COMMAND, "study", *map(str, words)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return peak, usage.ru_utime + usage.ru_stime


def chain_of_thought(folder, size, respond, *more):
    dataset = write_rows(folder / f"{size}.jsonl", doubling_rows(size))
    with ScriptedServer(respond) as server, tempfile.TemporaryDirectory() as out:
        model = "--model", "m", "--base-url", server.url, "--concurrency", 32
        used = study("--dataset", dataset, "--method", "cot", "--out", out, *model, *more)
    assert len(server.requests) == size
    return used


class SlowServer(asyncio.Protocol):
    """Streams one reply after `LATENCY`. It uses no threads, to leave the study its processor."""

    EVENTS = (
        chunk(role="assistant"),
        chunk("Step by step.\n"),
        chunk("[ANSWER]2[/ANSWER]"),
        chunk(finish_reason="stop"),
        {"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 20}},
    )
    BODY = [f"data: {json.dumps(event)}\n\n".encode() for event in EVENTS] + [DONE.encode()]
    RESPONSE = (
        b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
        + b"".join(b"%x\r\n%b\r\n" % (len(part), part) for part in [*BODY, b""])
    )

    def __init__(self, arrivals):
        self.arrivals, self.held = arrivals, b""

    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        self.held += data
        head, _, body = self.held.partition(b"\r\n\r\n")
        if body and len(body) == int(re.search(rb"(?i)content-length: (\d+)", head)[1]):
            self.held = b""
            self.arrivals.append(time.monotonic())
            asyncio.get_running_loop().call_later(LATENCY, self.transport.write, self.RESPONSE)


def speed(folder, size=10 * CONCURRENCY):
    dataset, arrivals = write_rows(folder / "rows.jsonl", doubling_rows(size)), []

    async def serve():
        listen = asyncio.get_running_loop().create_server
        async with await listen(
            lambda: SlowServer(arrivals), "127.0.0.1", 0, backlog=1024
        ) as server:
            url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
            model = "--model", "m", "--base-url", url, "--concurrency", CONCURRENCY
            options = "--method", "cot", "--no-report", "--out", folder / "out"
            return await asyncio.to_thread(study, "--dataset", dataset, *model, *options)

    start = time.monotonic()
    _, busy = asyncio.run(serve())
    whole = time.monotonic() - start
    _greeting, first, *_, last = arrivals
    assert len(arrivals) == 1 + size
    rate = size / (last + LATENCY - first)
    print(f"{size} requests, from the first to the last reply: {rate:.1f} a second,", end=" ")
    print(f"{rate / IDEAL:.1%} of the ideal {IDEAL:.0f} (target: 90%)")
    print(f"Start-up, the greeting and the results: {whole - size / rate:.1f} s more")
    print(f"Processor time of the whole command: {1000 * busy / size:.1f} ms a request")


def memory(folder, size=400):
    for label, more in (("With the report", ()), ("With --no-report", ("--no-report",))):
        small, large = (chain_of_thought(folder, n, doubler, *more)[0] for n in (size, 10 * size))
        print(f"{label}: {small:.0f} MB for {size} problems, {large:.0f} MB for ten times", end=" ")
        print(f"as many: {large / small:.2f} times (target: 1.5)")


def kills(folder, count=20):
    needed, repeated = KillDrill(folder, problems=10, methods=["all"]).run(count, seed=0)
    print(f"{count} kills gave the same summary, and no stored reply was asked for again.")
    print(f"Of {needed} requests, {repeated} were in flight at a kill and were repeated.")


def humaneval(folder):
    files = sorted(data("humaneval-solutions").glob("*.jsonl"))
    sources = [word for path in files for word in ("--solutions", f"{path.stem}={path}")]
    options = "--method", "evaluate", "--no-report", "--out", folder
    study("--dataset", data("HumanEval.jsonl.gz"), *sources, *options)
    (dataset,) = json.loads((folder / "summary.json").read_text())["datasets"]
    failed = {(entry["source"], entry["problem"]): entry["reason"] for entry in dataset["dropped"]}
    rows = [(p.stem, json.loads(line)) for p in files for line in p.read_text().splitlines()]
    flagged = dataset["problems"] - len({row["task_id"] for _, row in rows if not row["is_solved"]})
    print(f"Kept {dataset['kept']} problems, with {dataset['mean_tests']:.1f} tests each.")
    print(f"The authors' flags give {flagged}. Of {len(rows)} solutions, these differ:")
    for source, row in rows:
        reason = failed.get((source, row["task_id"]))
        if row["is_solved"] != (reason is None):
            print(f"  {source} {row['task_id']}: {reason or 'passes'}")


def line_events(code, call):
    """Each visit to a line with the variables before it, from `sys.settrace` as REval uses it."""
    namespace, visits = {}, []
    exec(compile(code, "<program>", "exec"), namespace)

    def tracer(frame, kind, _):
        if frame.f_code.co_filename != "<program>":
            return None
        if kind != "call":
            if visits and visits[-1][0] == frame.f_lineno:
                visits.pop()
            visits.append((frame.f_lineno, {k: repr(v) for k, v in frame.f_locals.items()}))
        return tracer

    sys.settrace(tracer)
    eval(call, namespace)
    sys.settrace(None)
    return visits


def truths(folder):
    """Our truths at REval's probes, and for its HumanEval part how far line events agree."""
    given = "--dataset", data("reval-data.jsonl.gz"), "--probes", data("reval-tasks.jsonl.gz")
    with ScriptedServer(lambda _: "[ANSWER]NO[/ANSWER]") as server:
        model = "--model", "m", "--base-url", server.url, "--method", "cot", "--no-report"
        study(*given, *model, "--task", "consistency", "--out", folder)
    summary = json.loads((folder / "summary.json").read_text())
    (dataset,) = summary["datasets"]
    print({cell["task"]: cell["questions"] for cell in summary["task_cells"]})
    print(f"Of {summary['cells'][0]['inputs']} inputs, not traced:", end=" ")
    print(dict(Counter(dataset["untraced"].values())))
    cases = {case.id: case for case in read_dataset(folder / "results.jsonl").cases}
    agreeing = defaultdict(list)
    for verdict in read_verdicts(folder):
        case = cases[verdict.case]
        if verdict.task == "output" or "class " in case.code:
            continue
        visits = line_events(case.code, case.call)
        at = [index for index, (line, _) in enumerate(visits) if line == verdict.line]
        after = [visits[min(index + 1, len(visits) - 1)][1] for index in at]
        following = {visits[index + 1][0] if visits[index + 1 :] else -1 for index in at}
        theirs = {
            "coverage": {"YES" if at else "NO"},
            "path": set(map(str, following or [-1])),
            "state": {each[verdict.variable] for each in after if verdict.variable in each}
            or {"Nil"},
        }[verdict.task]
        ours = {t.partition(" |")[0] if verdict.task == "path" else t for t in verdict.expected}
        if verdict.task != "state" or verdict.variable.isidentifier():
            agreeing[verdict.task].append(ours == theirs)
            if ours != theirs:
                print(f"  {case.id} {verdict.task} {verdict.line}: {ours}, not {theirs}"[:150])
    print({task: f"{sum(flags)} of {len(flags)}" for task, flags in agreeing.items()})


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, memory, kills, humaneval, truths)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, default="speed")
    with tempfile.TemporaryDirectory() as scratch:
        parts[parser.parse_args().part](Path(scratch))

"""Data, a scripted model and a kill-and-resume drill for the study's tests and benchmark."""

import hashlib
import json
import os
import random
import re
import shutil
import sqlite3
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import closing, contextmanager
from itertools import pairwise
from pathlib import Path

from filelock import FileLock

from remind_core.study.config import make_config
from remind_core.study.runner import run_study
from tests.support.command import COMMAND
from tests.support.model_server import HANG, ScriptedServer, agent_of, call_of, reply_with

NO_TIME_LIMIT = 3600
"""For real runs: longer than any test may take, so that a slow machine drops no problem."""


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def doubling_rows(count, offset=0):
    """Rows in CRUXEval's form. Each `f` doubles its argument."""
    return [
        {
            "id": f"p{n}",
            "code": f"def f(x):\n    y{n} = x * 2\n    return y{n}",
            "input": str(n),
            "output": str(2 * n + offset),
        }
        for n in range(count)
    ]


def argument_of(body):
    return int(re.search(r"\((\d+)\)", call_of(body) or "(0)")[1])


def doubler(body):
    """Doubles the call's argument, but is off by one for each multiple of 3."""
    x = argument_of(body)
    return reply_with(body, str(2 * x + (x % 3 == 0)))


def study(
    out,
    server,
    dataset,
    *,
    methods=("cot",),
    model=None,
    benchmark=None,
    ask_again=False,
    **settings,
):
    """Runs a study of one model and one benchmark in this process."""
    config = {
        "models": [{"name": "m", "base_url": server.url, **(model or {})}],
        "benchmarks": [{"dataset": str(dataset), **(benchmark or {})}],
        "methods": list(methods),
        "report": False,
        "run_seconds": NO_TIME_LIMIT,
        **settings,
    }
    return run_study(make_config(config), out, ask_again=ask_again)


def mark(body):
    """Names a request by its model and its prompt."""
    prompt = hashlib.sha256(json.dumps(body["messages"]).encode()).hexdigest()
    return f"{body['model']}:{prompt}"


def stored_marks(out):
    """Reads a copy, so that recovery from a kill is left to the study itself."""
    with tempfile.TemporaryDirectory() as folder:
        for file in out.glob("study.sqlite*"):
            shutil.copy(file, folder)
        with closing(sqlite3.connect(Path(folder, "study.sqlite"))) as database:
            if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                return set()
            replies = [row for (row,) in database.execute("SELECT value FROM replies")]
    return {re.search(r"<think>(.*?)</think>", reply)[1] for reply in replies}


class KillDrill:
    """Kills a study at random moments, and accounts for every request, under any scheduling.

    - Each process has an API key of its own, so a request that the server reads late, after its
      sender has died, is still put down to that sender.
    - Each reply names its request, so the store shows which requests were safe at each kill.
    - One request gets no reply before the last run, so every kill finds the study at work.

    Sleeps only spread the kills. No check depends on them.
    """

    MODELS = ("a", "b")
    CONCURRENCY = 3

    def __init__(self, folder, problems, methods=("cot", "mutation", "rhda")):
        self.folder = folder
        self.methods = methods
        self.server = ScriptedServer(self._respond)
        self.withheld = None
        self._by_run = defaultdict(Counter)
        self._counted = 0
        rows = [
            {
                "id": f"p{n}",
                "prompt": f"Write f{n}, which doubles.",
                "code": f"def f{n}(x):\n    return x + x\n",
                "tests": [f"f{n}({n + k})" for k in (0, 1)],
            }
            for n in range(problems)
        ]
        self.dataset = write_rows(folder / "doubling.jsonl", rows)

    def _respond(self, body):
        if mark(body) == self.withheld:
            return HANG
        time.sleep(random.Random(mark(body)).uniform(0, 0.03))
        if agent_of(body):
            return f"<think>{mark(body)}</think>{doubler(body)}"
        name = re.search(r"Write (\w+)", body["messages"][0]["content"])[1]
        code = f"def {name}({body['model']}):\n    return {body['model']} * 2"
        return f"<think>{mark(body)}</think>```python\n{code}\n```"

    def sent(self, run):
        """How often each request of one process has arrived."""
        for headers in self.server.headers[self._counted :]:
            marks = self._by_run[headers["authorization"].removeprefix("Bearer ")]
            name = mark(self.server.requests[self._counted])
            marks[name] += 1
            self._counted += 1
        return self._by_run[run]

    @contextmanager
    def _started(self, run, out):
        words = ["study", "--dataset", self.dataset, "--out", out, "--no-report"]
        words += ["--concurrency", self.CONCURRENCY, "--run-seconds", NO_TIME_LIMIT]
        words += [w for name in self.methods for w in ("--method", name)]
        words += [w for name in self.MODELS for w in ("--model", name, "--source", name)]
        env = {**os.environ, "OPENAI_BASE_URL": self.server.url, "OPENAI_API_KEY": run}
        env["TMPDIR"] = str(self.folder)  # A killed process leaves its scratch folders behind.
        process = subprocess.Popen([*COMMAND, *map(str, words)], env=env, stdout=subprocess.DEVNULL)
        try:
            yield process
        finally:
            process.kill()
            process.wait()

    def _finish(self, run, out):
        with self._started(run, out) as process:
            assert process.wait() == 0
        return (out / "summary.json").read_bytes()

    def _kill(self, run, out, requests, seconds):
        with self._started(run, out) as process:
            while len(self.sent(run)) < requests and self.withheld not in self.sent(run):
                assert process.poll() is None, "the study ended by itself"
                time.sleep(0.005)
            time.sleep(seconds)
            assert process.poll() is None, "the study ended by itself"
        # A child that was forked just before the kill holds the lock until it has started.
        with FileLock(out / "study.lock"):
            pass

    def run(self, kills, seed):
        """Checks the summary and the accounts. Gives the requests needed, and those repeated."""
        chance, out = random.Random(seed), self.folder / "killed"
        runs = [*(f"run-{number}" for number in range(kills)), "last"]
        safe = [set()]
        with self.server:
            undisturbed = self._finish("undisturbed", self.folder / "undisturbed")
            needed = list(self.sent("undisturbed"))
            self.withheld = needed[-1]
            for run in runs[:-1]:
                if chance.random() < 0.2:  # While it starts, or reads its store.
                    self._kill(run, out, 0, chance.uniform(0, 1.5))
                else:
                    requests = chance.randint(1, 2 * len(needed) // kills)
                    self._kill(run, out, requests, chance.uniform(0, 0.02))
                safe.append(stored_marks(out))
            self.withheld = None
            assert self._finish("last", out) == undisturbed
            safe.append(stored_marks(out))
        for run, (before, after) in zip(runs, pairwise(safe), strict=True):
            sent = self.sent(run)
            assert before <= after, "a stored reply was lost"
            assert not sent.keys() & before, "a stored reply was asked for again"
            assert max(sent.values(), default=0) <= 1, "one process asked twice"
            # A request holds one of its model's slots from before it is sent until it is stored.
            lost = Counter(name.partition(":")[0] for name in sent.keys() - after)
            assert max(lost.values(), default=0) <= self.CONCURRENCY, "more than those in flight"
        assert safe[-1] == set(needed)
        return len(needed), sum(len(self.sent(run)) for run in runs) - len(needed)

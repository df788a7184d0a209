"""What release 0.1.0 stored still opens whole, and the Python in its manual still runs."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import aclosing, closing

import pytest

from remind_core.models.cache import CachedModel
from remind_core.models.endpoint import find_endpoint
from remind_core.models.openai_client import OpenAIModel
from remind_core.models.protocol import Message, Request
from tests.support.command import remind
from tests.support.model_server import ScriptedServer
from tests.support.shared import ROOT

STORED = ROOT / "tests" / "fixtures" / "release_0_1"


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(STORED, tmp_path / "copy")


def read(path):
    return json.loads(path.read_bytes())


@pytest.mark.parametrize(
    ("page", "printed"), [("cfg", ""), ("predict", "1\n"), ("run", "10 {2: 4}\n")]
)
def test_the_python_in_its_manual_runs(page, printed):
    command = [sys.executable, "-P", STORED / "manual" / f"{page}.txt"]
    assert subprocess.check_output(command, cwd=ROOT, text=True) == printed


def replies(folder):
    with closing(sqlite3.connect(folder / "study" / "study.sqlite")) as database:
        rows = database.execute("SELECT key, value FROM replies")
        return {key: json.loads(value)["text"] for key, value in rows}


def test_its_study_gives_the_same_results_with_no_request(copy):
    before, old = replies(copy), read(copy / "study" / "summary.json")
    with ScriptedServer(lambda body: "[ANSWER]0[/ANSWER]") as server:
        words = ("study.toml", "--out", "study", "--base-url", server.url, "--json")
        done = remind("study", *words, cwd=copy)
    assert (done.returncode, server.requests) == (0, [])
    fields = ("method", "problems", "inputs", "accuracy", "per_input_accuracy", "mean_calls")
    assert [[cell[field] for field in fields] for cell in json.loads(done.stdout)["cells"]] == [
        [cell[field] for field in fields] for cell in old["cells"]
    ]
    assert len(before) == 8
    assert replies(copy) == before


def test_its_exported_results_can_be_analysed(copy):
    results = copy / "study" / "results.jsonl"
    remind("analyze", "--dataset", results, "--results", results, "--no-risk", "--out", copy / "r")
    accuracy = read(copy / "r" / "report.json")["accuracy"]
    cells = [cell for model in accuracy.values() for cell in model.values()]
    assert [(cell["correct"], cell["total"]) for cell in cells] == [(3, 4), (3, 4)]


class NeverAsked:
    name = "scripted"

    async def complete(self, request):
        raise AssertionError("The cache did not have the reply.")


async def test_its_cache_answers_every_request_that_it_holds(copy):
    asked = read(copy / "cached_requests.json")
    endpoint = find_endpoint(asked["base_url"], key="")
    model = OpenAIModel(asked["model"], base_url=endpoint, parameters={"temperature": 0})
    async with aclosing(model):
        cached = CachedModel(NeverAsked(), model.identity, copy / "replies-v1.sqlite")
    texts = [
        (await cached.complete(Request(tuple(Message(**each) for each in messages)))).text
        for messages in asked["conversations"]
    ]
    assert texts == [f"Twice the input.\n[ANSWER]{answer}[/ANSWER]" for answer in (8, 10)]


def test_its_risk_profile_gives_the_same_ranks(copy):
    code = (copy / "ranked.txt").rename(copy / "ranked.py")
    done = remind("risk", code, "--profile", copy / "built_in_profile.json", "--json")
    ranks = {row["function"]: row["rank"] for row in json.loads(done.stdout)["functions"]}
    assert ranks == read(copy / "ranks.json")

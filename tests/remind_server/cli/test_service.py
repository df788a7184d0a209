"""`examples/service` through the real command, beside a real database and a real HTTP server."""

import json
import os
import re
import select
import shlex
import shutil
import sqlite3
import threading
from contextlib import closing
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from tests.support.command import remind
from tests.support.model_server import ScriptedServer, agent_of, reply_with
from tests.support.projects import write_project
from tests.support.shared import ROOT

CALL = 'quote("ada", [Item("tea", 4.0, 5)], "EUR")'
GIVEN = {'count_orders("ada")': "12", "datetime.now().hour": "23", 'fetch_rate("EUR")': "1.08"}
REQUESTS = """
    import json, types, urllib.request
    def get(url, timeout):
        text = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).read()
        return types.SimpleNamespace(json=lambda: json.loads(text))
"""


class Rates(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"EUR": 1.08}')

    def log_message(self, *_):
        pass


@dataclass
class Service:
    """A copy of the example that would work, so that any call into the outside world shows."""

    folder: Path
    rates: HTTPServer
    libraries: Path

    def command(self, name, *options):
        words = [name, "shop/checkout.py", CALL, *options]
        return remind(*words, cwd=self.folder, env={"PYTHONPATH": self._search_path()})

    def predict(self, *options):
        """Every prediction is checked to have touched no file of the service, and no socket."""
        before = self.files()
        result = self.command("predict", *options)
        assert self.files() == before
        assert not self.was_connected_to(wait=0)
        return result

    def files(self):
        paths = [self.folder, *self.folder.rglob("*")]
        return {p: (p.stat().st_mtime_ns, p.is_file() and p.read_bytes()) for p in paths}

    def was_connected_to(self, wait):
        """Nothing accepts a connection unasked, so one that was ever made is still waiting."""
        return bool(select.select([self.rates], [], [], wait)[0])

    def _search_path(self):
        return os.pathsep.join(filter(None, [str(self.libraries), os.environ.get("PYTHONPATH")]))


@pytest.fixture
def service(tmp_path):
    folder = shutil.copytree(ROOT / "examples" / "service", tmp_path / "service")
    with closing(sqlite3.connect(folder / "shop.db")) as database, database:
        database.executescript("CREATE TABLE orders (customer); CREATE TABLE quotes (who, price)")
        database.executemany("INSERT INTO orders VALUES (?)", [["ada"]] * 12)
    with HTTPServer(("127.0.0.1", 0), Rates) as rates:
        settings = folder / "shop" / "settings.py"
        text = settings.read_text().replace('"shop.db"', repr(str(folder / "shop.db")))
        url = f"http://127.0.0.1:{rates.server_port}"
        settings.write_text(text.replace("https://rates.example", url))
        yield Service(folder, rates, write_project(tmp_path / "libs", {"requests.py": REQUESTS}))


def trace(body, *, loyal):
    """A model that supposes 12 orders, 11 at night and a rate of 1.08."""
    base = 19.0 if loyal else 20.0
    price = round((base + 2) * 1.08, 2)
    steps = [
        {"line": 12, "set": {"price": "20.0"}},
        {"line": 13, "set": {"orders": "12"}},
        {"line": 14, "branch": loyal},
        *([{"line": 15, "set": {"price": "19.0"}}] if loyal else []),
        {"line": 16, "set": {"hour": "23"}},
        {"line": 17, "branch": True},
        {"line": 18, "set": {"price": repr(base + 2)}},
        {"line": 19, "set": {"rate": "1.08"}},
        {"line": 20, "set": {"price": repr(price)}},
        {"line": 21},
        {"line": 22},
    ]
    return reply_with(body, repr(price), steps=steps)


def using(server):
    return ["--model", "m", "--base-url", server.url]


def test_a_models_values_are_listed_with_their_lines_and_never_confirmed(service):
    with ScriptedServer(lambda body: trace(body, loyal=True)) as server:
        shown = service.predict(*using(server)).stdout
        prediction = json.loads(service.predict(*using(server), "--json").stdout)
    assert re.match(rf"{re.escape(CALL)} → 22.68 if .*\nconsistent: ", shown)
    assert re.findall(r"checkout.py:(\d+): .* = (\S+)  \(supposed by the model\)", shown) == [
        ("13", "12"),
        ("16", "23"),
        ("19", "1.08"),
    ]
    assert (prediction["evaluated_output"], prediction["findings"]) == ("22.68", [])
    assert any("INSERT INTO quotes" in effect["call"] for effect in prediction["effects"])


def test_a_wrong_branch_after_an_assumed_value_is_caught_and_repaired(service):
    with ScriptedServer(lambda body: trace(body, loyal=agent_of(body) == "refinement")) as server:
        prediction = json.loads(service.predict(*using(server), "--json").stdout)
    first = prediction["repaired"][0]
    assert (first["kind"], first["file"], first["line"]) == ("wrong-branch", "shop/checkout.py", 14)
    assert (prediction["first_answer"]["output"], prediction["output"]) == ("23.76", "22.68")
    assert (prediction["status"], prediction["findings"]) == ("consistent", [])


def test_a_wrong_branch_that_stays_is_disputed(service):
    with ScriptedServer(lambda body: trace(body, loyal=False)) as server:
        result = service.predict(*using(server), "--rounds", 0)
    assert (result.returncode, "\ndisputed: " in result.stdout) == (0, True)
    assert "shop/checkout.py:14: error[wrong-branch]" in result.stdout


def test_the_users_values_alone_give_an_answer(service):
    options = [word for pair in GIVEN.items() for word in ("--assume", "=".join(pair))]
    prediction = json.loads(service.predict(*options, "--json").stdout)
    assert (prediction["status"], prediction["output"]) == ("conditional", "22.68")
    assert prediction["usage"]["calls"] == 0
    listed = [(a["line"], a["expression"], a["value"]) for a in prediction["assumptions"]]
    assert listed == [(line, *pair) for line, pair in zip((13, 16, 19), GIVEN.items(), strict=True)]
    assert prediction["effects"][1]["call"].endswith("VALUES (?, ?)', ('ada', 22.68))")


def test_following_the_commands_own_advice_leads_to_the_answer(service):
    result = service.predict()
    assert result.returncode == 3
    advice = shlex.split(re.search(r"^  --assume .*", result.stdout, re.M)[0])
    values = {"sqlite3": "12", "datetime": "23", "requests": "1.08"}
    options = [word.replace("=VALUE", f"={values.get(word.partition('.')[0])}") for word in advice]
    assert service.predict(*options).stdout.startswith(f"{CALL} → 22.68 if ")


def test_a_real_run_does_touch_what_a_prediction_leaves_alone(service):
    def serve():
        if service.was_connected_to(wait=120):
            service.rates.handle_request()

    before = service.files()
    threading.Thread(target=serve, daemon=True).start()
    ran = json.loads(service.command("run", "--timeout", 120, "--json").stdout)
    assert ran["output"] in ("22.68", "20.52")  # By night and by day. Both need the server's rate.
    assert service.files() != before

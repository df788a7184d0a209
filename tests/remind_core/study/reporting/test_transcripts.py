import html
import json
import re
import sqlite3
from contextlib import closing

import pytest

from remind_core.study.reporting import transcripts
from tests.support.model_server import ScriptedServer, Stream, agent_of, chunk, reply_with
from tests.support.study import argument_of, doubler, doubling_rows, study, write_rows

HOSTILE = '</pre><script>alert("x")</script><a href="x.html">'
KEY = "hunter2hunter2"


def respond(body):
    """It echoes the key, and its traces for the input 1 have a wrong step."""
    x = argument_of(body)
    text = doubler(body)
    if agent_of(body) == "executor" and x == 1:
        text = reply_with(body, "2", steps=[{"line": 2, "set": {"y1": "7"}}, {"line": 3}])
    parts = [
        chunk(reasoning_content=f"Pondering {x} {HOSTILE} {KEY}"),
        chunk(f"{HOSTILE} {KEY[:5]}"),
        chunk(f"{KEY[5:]}\n{text}", "stop"),
    ]
    served = {"model": f"{body['model']}-0613<b>", "system_fingerprint": "fp_1"}
    return Stream([part | served for part in parts])


def section(out, address):
    name, _, anchor = address.removeprefix("../").partition("#")
    page = (out / name).read_text(encoding="utf-8")
    return html.unescape(re.search(f'<section id="{anchor}">(.*?)</section>', page, re.S)[1])


def verdicts_in(out):
    return [*map(json.loads, (out / "verdicts.jsonl").read_text().splitlines())]


@pytest.fixture
def data(tmp_path):
    return write_rows(tmp_path / "doubling.jsonl", doubling_rows(5))


def test_every_verdict_leads_to_its_transcript(data, tmp_path, monkeypatch):
    monkeypatch.setenv("LAB_KEY", KEY)
    monkeypatch.setattr(transcripts, "_TRANSCRIPTS_ON_A_PAGE", 2)
    out, model = tmp_path / "out", {"api_key_env": "LAB_KEY"}
    with ScriptedServer(respond) as server:
        study(out, server, data, methods=["cot", "remind-no-mutator"], model=model, report=True)

    verdicts = verdicts_in(out)
    assert (len(verdicts), len([*out.glob("transcripts/*")])) == (10, 6)
    for verdict in verdicts:
        shown, x = section(out, verdict["transcript"]), verdict["problem"][1:]
        assert ("✓ right" if verdict["right"] else "✗ wrong") in shown
        assert f"Call:\n```\nf({x})" in shown
        assert f"Pondering {x} {HOSTILE} [key]" in shown
        assert "Served by m-0613<b>, with the fingerprint fp_1." in shown
        assert shown.count("<summary>Reply") == (1 if verdict["method"] == "cot" else 2)
        has_error = verdict["method"] != "cot" and (x == "1" or not verdict["right"])
        assert ("in the sandbox</td><td>error" in shown) == has_error

    report = (out / "report.html").read_text(encoding="utf-8")
    wrong = [verdict["transcript"] for verdict in verdicts if not verdict["right"]]
    assert sorted(re.findall(r'<a href="([^"]+)">Transcript</a>', report)) == sorted(wrong) != []
    for path in out.rglob("*.html"):
        page = path.read_text(encoding="utf-8")
        assert not re.search("<script|<b>", page)
        assert all((path.parent / to).is_file() for to in re.findall(r'href="([^"#]+)', page))
    assert not any(KEY.encode() in path.read_bytes() for path in out.rglob("*") if path.is_file())


def test_a_folder_of_format_2_gets_its_transcripts_with_no_request(data, tmp_path):
    out = tmp_path / "out"
    with ScriptedServer(doubler) as server:
        study(out, server, data)
        with closing(sqlite3.connect(out / "study.sqlite")) as database:
            database.executescript(
                "UPDATE replies SET value = json_set(json_remove(value, '$.thinking', "
                "'$.served_by', '$.fingerprint'), '$.version', 2);"
                "DELETE FROM outcomes; DROP TABLE texts; PRAGMA user_version = 2;"
            )
            before = database.execute("SELECT * FROM replies").fetchall()
        assert study(out, server, data, report=True).spent.calls == 0
    shown = section(out, verdicts_in(out)[2]["transcript"])
    for text in ("You predict", "f(2)", "[ANSWER]4[/ANSWER]", "No version of the model"):
        assert text in shown
    with closing(sqlite3.connect(out / "study.sqlite")) as database:
        assert database.execute("SELECT * FROM replies").fetchall() == before

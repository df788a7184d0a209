import json

import pytest
from scipy import stats

from remind_server.cli.main import main
from tests.support.model_server import ScriptedServer, agent_of, reply_with
from tests.support.study import argument_of, doubling_rows, study, write_rows

WRONG = {
    ("a", "cot"): {0, 1, 2, 3},
    ("a", "coc"): {0},
    ("b", "cot"): {3, 4},
    ("b", "coc"): {0},
    ("c", "cot"): {5},
}


def respond(body):
    x = argument_of(body)
    return reply_with(body, str(2 * x + (x in WRONG[body["model"], agent_of(body)])))


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """The second run has another model, one problem fewer, and one that is edited."""
    folder, rows = tmp_path_factory.mktemp("runs"), doubling_rows(8)
    data = write_rows(folder / "set.jsonl", rows)
    with ScriptedServer(respond) as server:
        models = [{"name": name, "base_url": server.url} for name in "abc"]
        study(folder / "one", server, data, models=models[:2], methods=["cot", "coc"], report=True)
        rows[6]["code"] = "def f(x):\n    return x + x"
        study(folder / "two", server, write_rows(data, rows[:7]), models=models[2:])
    return folder


@pytest.fixture
def compare(runs, monkeypatch, capsys):
    monkeypatch.chdir(runs)
    return lambda line: (main(["compare", *line.split()]), *capsys.readouterr())


@pytest.mark.parametrize(
    ("words", "pairs"),
    [
        ("one --model a --model b", [("a cot", "b cot"), ("a coc", "b coc")]),
        ("one --method cot --method coc --model b", [("b cot", "b coc")]),
        ("one --model a --model b --method coc --method cot", [("a coc", "b cot")]),
        ("one two --model b --model c", [("b cot", "c cot")]),
    ],
)
def test_any_two_are_paired_with_the_problems_that_flipped(compare, words, pairs):
    found = json.loads(compare(f"{words} --json")[1])["comparisons"]
    for each, (a, b) in zip(found, pairs, strict=True):
        assert [f"{each[side]['reasoner']} {each[side]['method']}" for side in "ab"] == [a, b]
        wrong_a, wrong_b = WRONG[(*a.split(),)], WRONG[(*b.split(),)]
        flipped, size = sorted(wrong_a ^ wrong_b), 7 if "two" in words else 8
        assert [(flip["problem"], flip["right_in_b"]) for flip in each["flips"]] == [
            (f"p{x}", x in wrong_a) for x in flipped
        ]
        assert (each["problems"], each["unpaired"], each["changed"]) == (size, 8 - size, 8 - size)
        assert each["difference"] == pytest.approx((len(wrong_a) - len(wrong_b)) / size)
        assert each["per_question_b"] == each["accuracy_b"] == (size - len(wrong_b)) / size
        p = stats.binomtest(len(wrong_a - wrong_b), len(flipped)).pvalue if flipped else 1
        assert each["p_value"] == pytest.approx(p)


def test_the_terminal_and_the_report_lead_to_the_transcripts(compare, runs):
    shown = " ".join(compare("one --model a --model b --method cot")[1].split())
    assert "a b 8 50.0 75.0 25.0" in shown
    assert "p4 A one/transcripts/" in shown.replace("\\", "/")
    assert 'href="transcripts/flipped-1.html#c' in (runs / "one/report.html").read_text("utf-8")
    flips = (runs / "one/transcripts/flipped-1.html").read_text("utf-8")
    assert "<h2>b against a</h2>" in flips
    assert "<h2>coc against cot</h2>" in flips


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("one", "Name what to compare"),
        ("one --model a --model z", "for the reasoner z, only for a, b"),
        ("one --model a --model b --model c", "more than twice"),
        ("one two", "name one for each side"),
        ("one absent", "not the folder of a study"),
    ],
)
def test_bad_input_is_one_sentence(compare, words, message):
    status, shown, said = compare(words)
    assert (status, shown, said.count("\n"), message in said) == (2, "", 1, True)

import csv
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from exerscope_core.datasets.records import Case, Dataset, Result, Results, VariableValue
from exerscope_core.datasets.textfiles import BadRow
from exerscope_core.report.analysis import analyze
from exerscope_core.report.csv_tables import write_csv
from exerscope_core.report.output import foreign_files, write_report

MARKUP = '</pre><script>alert(1)</script><img src="x">{{ 7 * 7 }}'
MODEL = "=_$\\frac{$ <b>模型\x1b"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "figures").mkdir()
    for name in ("loop_length.svg", "mine.svg"):
        (folder / "figures" / name).touch()
    cases = [
        Case(MARKUP, MARKUP, "p", f"def f(): pass  # {MARKUP}", f"f({MARKUP!r})", MARKUP, MARKUP),
        Case("java", MARKUP, "q", "class A { void f() {} }", None, "", "1", "java"),
    ]
    variable = VariableValue(1, f"x{MARKUP}", MARKUP, "1")
    results = [Result(MODEL, None, MARKUP, (f"@{MARKUP}\ud800\0",), variables=(variable,))]
    bad_rows = [BadRow(MARKUP, 3, MARKUP)]
    write_report(analyze(Dataset(cases, bad_rows), Results(results), risk=False), folder)
    return folder


def test_the_page_stands_alone_and_data_stays_text(report):
    page = Page((report / "report.html").read_text(encoding="utf-8"))
    assert page.tags.isdisjoint({"script", "b", "link"})
    assert all(link.startswith(("#", "data:image/svg+xml;base64,")) for link in page.links)
    assert f"def f(): pass  # {MARKUP}" in page.text
    assert f"x{MARKUP}" in page.text
    assert "\\ud800\\x00" in page.text
    assert "Dynamic properties and risk are for Python only" in page.text


def test_names_in_figures_stay_text(report):
    texts = [*ElementTree.parse(report / "figures/constructs.svg").getroot().itertext()]
    assert MODEL.replace("\x1b", "?") in texts
    assert (report / "figures/constructs.pdf").read_bytes().startswith(b"%PDF")


def test_only_our_own_earlier_files_are_removed(report):
    assert not (report / "figures/loop_length.svg").exists()
    assert (report / "figures/mine.svg").exists()


def test_a_file_is_foreign_unless_a_report_wrote_it(report, tmp_path):
    assert foreign_files(report) == []
    table, page = tmp_path / "tables/accuracy.csv", tmp_path / "report.html"
    table.parent.mkdir()
    table.write_text("mine")
    assert foreign_files(tmp_path) == [table]
    (tmp_path / "report.json").write_bytes((report / "report.json").read_bytes())
    page.write_text("<title>A study</title>")
    assert foreign_files(tmp_path) == [page]


@pytest.mark.parametrize("predictions", [("1",), ("2",), ()], ids=["right", "wrong", "none"])
def test_one_program_is_enough(tmp_path, predictions):
    case = Case("a", "set", "a", "def f(): return 1", "f()", "", "1")
    result = Result("m", None, "a", predictions, variables=(VariableValue(1, "x", "1", "1"),))
    path = write_report(analyze(Dataset([case]), Results([result]), risk=False), tmp_path)
    text = Page(path.read_text(encoding="utf-8")).text
    assert ("No predicted output is wrong" in text) == (predictions != ("2",))
    assert (tmp_path / "figures/cyclomatic.svg").exists() == bool(predictions)
    assert (tmp_path / "tables/variables.csv").read_text().splitlines()[1] == "m,set,a,1,x,1,1,1,"


def test_a_wrong_prediction_links_to_its_transcript(tmp_path):
    case = Case("a", "set", "a", "def f(): return 1", "f()", "", "1")
    results = [Result(text, None, "a", (text,), transcript=f't/{text}.html#"a') for text in "12"]
    path = write_report(analyze(Dataset([case]), Results(results), risk=False), tmp_path)
    links = Page(path.read_text(encoding="utf-8")).links
    assert [link for link in links if link.startswith("t/")] == ['t/2.html#"a']


def test_no_cell_is_a_formula(tmp_path):
    cells = ["=1+1", " @SUM(A1)", "-1+cmd", "\t1", "-1.5", -2, 'a,\n"b"', None]
    write_csv(tmp_path / "t.csv", ["+title"], [cells])
    with (tmp_path / "t.csv").open(newline="") as file:
        assert [*csv.reader(file)] == [
            ["'+title"],
            ["'=1+1", "' @SUM(A1)", "'-1+cmd", "'\t1", "-1.5", "-2", 'a,\n"b"', ""],
        ]

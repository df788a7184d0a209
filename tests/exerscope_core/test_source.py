import pytest

from exerscope_core.errors import InputError
from exerscope_core.source import MAX_SOURCE_BYTES, lines_of, parse, read_source, span_of
from exerscope_core.syntax.spans import Span

CODE = "# coding: latin-1\nname = 'é'\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_coding_line_and_any_line_end_are_understood(tmp_path, ending):
    (tmp_path / "a.py").write_bytes(CODE.replace("\n", ending).encode("latin-1"))
    assert read_source(tmp_path / "a.py") == CODE


def test_a_byte_order_mark_is_dropped(tmp_path):
    (tmp_path / "a.py").write_text("x = 1\n", encoding="utf-8-sig")
    assert read_source(tmp_path / "a.py") == "x = 1\n"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("x = 1".encode("utf-16"), "UTF-16"),
        (b"\n\nx = '\xe9'", "not UTF-8"),
        (b"#" * (MAX_SOURCE_BYTES + 1), "limit of 5 MB"),
    ],
    ids=["utf-16", "latin-1", "large"],
)
def test_an_unreadable_file_names_the_cause(tmp_path, data, cause):
    (tmp_path / "a.py").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_source(tmp_path / "a.py")


def test_a_syntax_error_names_its_line():
    with pytest.raises(InputError, match=r"a\.py has a syntax error on line 2"):
        parse("x = 1\ndef f(:\n", "a.py")


def test_columns_count_characters_and_a_form_feed_ends_no_line():
    text = '\f\ns = "😋"; y = 1\n'
    assert span_of(parse(text).body[1], lines_of(text)) == Span(2, 9, 2, 14)

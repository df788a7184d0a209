import gzip

import pytest

from exerscope_core.datasets.textfiles import BadRow, json_lines, read_json, read_text
from exerscope_core.errors import InputError

ROWS = '{"a": "é\u2028"}\n\n[2]\n'


@pytest.mark.parametrize(
    "data",
    [
        ROWS.encode(),
        ROWS.encode("utf-8-sig"),
        ROWS.encode("utf-16"),
        ROWS.replace("\n", "\r\n").encode(),
        gzip.compress(ROWS.encode("utf-8-sig"), mtime=0),
    ],
    ids=["clean", "bom", "utf-16", "crlf", "gzip"],
)
def test_every_way_of_saving_gives_the_same_rows(tmp_path, data):
    (tmp_path / "rows").write_bytes(data)
    assert list(json_lines(tmp_path / "rows")) == [(1, {"a": "é\u2028"}), (3, [2])]


def test_a_bad_row_is_named_and_the_rest_are_read(tmp_path):
    (tmp_path / "rows").write_text("{oops\n" + "[" * 100_000 + "\n1\n")
    first, second, third = (row for _, row in json_lines(tmp_path / "rows"))
    assert "line 1: not valid JSON at column 2" in str(first)
    assert isinstance(second, BadRow)
    assert third == 1


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'"\xe9"', "not UTF-8"),
        (gzip.compress(b"[1, 2, 3]", mtime=0)[:-6], "cut short"),
        (b"[1,\n 2,]", "line 2"),
    ],
    ids=["latin-1", "gzip", "comma"],
)
def test_an_unreadable_file_names_the_cause(tmp_path, data, cause):
    (tmp_path / "data").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_json(tmp_path / "data")


def test_the_limit_counts_unpacked_text(tmp_path):
    (tmp_path / "data").write_bytes(gzip.compress(b"0" * 10_000))
    with pytest.raises(InputError, match="limit of 1,000"):
        read_text(tmp_path / "data", limit=1000)


def test_the_content_decides_and_not_the_name(tmp_path):
    (tmp_path / "unpacked.gz").write_bytes(b"\xfe\xff" + "é\r\n".encode("utf-16-be"))
    (tmp_path / "packed.txt").write_bytes(gzip.compress("é\r\n".encode("utf-16")))
    assert read_text(tmp_path / "unpacked.gz") == read_text(tmp_path / "packed.txt") == "é\n"


def test_damage_inside_a_gzip_file_and_a_folder_are_named(tmp_path):
    (tmp_path / "data").write_bytes(gzip.compress(b"[1, 2, 3]")[:10] + b"\xff" * 40)
    with pytest.raises(InputError, match="damaged"):
        read_text(tmp_path / "data")
    with pytest.raises(InputError, match="Is a directory"):
        read_text(tmp_path)

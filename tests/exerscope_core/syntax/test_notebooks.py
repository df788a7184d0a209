import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exerscope_core.errors import InputError
from exerscope_core.syntax.notebooks import read_code, without_magics


@pytest.mark.parametrize(
    ("cell", "python"),
    [
        ("%matplotlib inline\r\n!ls it's\r\nx = 1", "\n\nx = 1"),
        ("if x:\n    %cd ..\nlen?\n??len", "if x:\n    pass\n\n"),
        ("%%bash\necho hi\n", "\n\n"),
        ("%%time\nx = 1", "\nx = 1"),
        ("%time x = f(1)", "x = f(1)"),
        ("files = !ls", "from notebook_magic import files"),
        ("%run helpers.py", "from notebook_magic import *"),
        ("!pip install \\\n  numpy\nx = 1", "\n\nx = 1"),
        ("%env\nx = (7\n  % 2\n  != 0)", "\nx = (7\n  % 2\n  != 0)"),
        ("%env\nx = 7 \\\n  % 2  # (\n!ls", "\nx = 7 \\\n  % 2  # (\n"),
        ('%env\ns = """\n%d "\n!\n"""\n!ls', '\ns = """\n%d "\n!\n"""\n'),
        ("def half_typed(:\n", "def half_typed(:\n"),
    ],
)
def test_magics_go_and_lines_stay(cell, python):
    assert without_magics(cell) == python


PIECES = ["%%", "%", "!", "timeit", "time", "capture", "-n1", "x", "=", "(", "'", "\\", " ", ">>>"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, "\n", "%%timeit ", "%time "]), max_size=12).map("".join))
def test_any_cell_keeps_its_lines(cell):
    assert without_magics(cell).count("\n") == cell.count("\n")


def test_a_notebook_file_is_its_code_cells(tmp_path):
    cells = [
        {"cell_type": "markdown", "source": ["x = 0"]},
        {"cell_type": "code", "source": ["!ls\r\n", "x = 1\n"], "execution_count": None},
        {"cell_type": "code", "source": "x = 2\ndef half_typed(:"},
        {"cell_type": "code", "source": "pip install numpy"},
        {"cell_type": "code", "source": "y = 'é'"},
    ]
    (tmp_path / "a.ipynb").write_text(json.dumps({"cells": cells}), encoding="utf-8-sig")
    assert read_code(tmp_path / "a.ipynb") == (
        "\nx = 1\nfrom unreadable_cell import half_typed, x\ny = 'é'\n"
    )


@pytest.mark.parametrize("text", ["", "[]", '{"worksheets": []}'])
def test_what_is_no_notebook_is_bad_input(tmp_path, text):
    (tmp_path / "a.ipynb").write_text(text)
    with pytest.raises(InputError, match=r"a\.ipynb"):
        read_code(tmp_path / "a.ipynb")

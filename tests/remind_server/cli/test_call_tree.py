"""The call tree in a terminal, and the values that the command line takes."""

import re

import pytest

from tests.support.command import remind
from tests.support.recursion import WAYS

CLOCK = """\
import time
from datetime import datetime
def timer():
    start = time.time()
    return time.time() - start
def year():
    return datetime.now().year
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "app.py").write_text(WAYS + CLOCK)
    return tmp_path / "app.py"


@pytest.mark.parametrize("command", ["predict", "run"])
def test_a_value_comes_after_the_call_that_made_it(file, command):
    out = remind(command, file, "ways(2)", "--depth", "1").stdout
    rows = [" ".join(line.split()) for line in out.splitlines()]
    start = rows.index("- ways(n=1) → 1 (depth 2)")
    assert rows[start - 2].endswith("step = 1 (iteration 2)")
    assert "| + ways(n=0) → 1 (depth 3)" in rows[start:]
    assert rows.index("6 rest = ways(step) rest = 1", start) > start + 5


def test_repeated_values_go_to_the_calls_in_turn(file):
    values = ["--assume", "time.time()=1.0", "--assume", "time.time()=3.5"]
    assert remind("predict", file, "timer()", *values).stdout.startswith("timer() → 2.5")
    one = remind("predict", file, "timer()", *values[:2])
    assert one.returncode == 3
    assert "--assume 'time.time()#2=VALUE'" in one.stdout


def test_text_for_a_date_is_bad_input(file):
    refused = remind("predict", file, "year()", "--assume", "datetime.now()='2030-01-02'")
    assert refused.returncode == 2
    example = re.search(r"such as (.*)\.", refused.stderr)[1]
    given = remind("predict", file, "year()", "--assume", f"datetime.now()={example}")
    assert given.stdout.startswith("year() → 2030")

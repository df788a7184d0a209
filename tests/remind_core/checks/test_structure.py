"""Traces checked against the graph alone."""

import subprocess
import sys

import pytest

from remind_core.checks.verdict import check_structure
from tests.support.shorthand import errors, program_of, trace_of, warnings

SIGN = """
    def f(xs):
        total = 0
        for x in xs:
            if x > 0:
                total += x
            else:
                total -= x
            if total > 9:
                break
        return total
        print("dead")
    """
HELPER = """
    def sign(x):
        y = x
        if y > 0:
            s = 1
        else:
            s = -1
        return s
    def f(x):
        return sign(x) + sign(-x)
    """


def findings(code, text):
    return check_structure(program_of(code, "f(1)"), trace_of(text))


@pytest.mark.parametrize(
    ("code", "text"),
    [
        (SIGN, "1; 2; 3; 4 T; 5; 8; 3; 4 F; 6; 7; 8 T; 9; 10; 10 -> 0"),
        (SIGN, "2; 4; 5; 8; 4; 7; 8; 10 -> 0"),
        (SIGN, "2; 3; 4 F; ...; 5; ...; 10 -> 0"),
        (HELPER, "9; 2; 3; 4; 7; 2; 3; 6; 7; 9 -> 0"),
        (HELPER, "9 -> 0"),
    ],
)
def test_a_path_of_the_graph_gives_no_finding(code, text):
    assert findings(code, text) == []


@pytest.mark.parametrize(
    ("code", "text", "line"),
    [
        (SIGN, "2; 3; 10; 2; 3; 10 -> 0", 2),
        (SIGN, "2; 3; 4 F; 5; 8; 10 -> 0", 5),
        (SIGN, "2; 3; 4 T; 7; 8; 10 -> 0", 7),
        (SIGN, "2; 3 F; 4; 5; 8; 10 -> 0", 4),
        (SIGN, "2; 3; 4; 5; 8; 9; 3; 10 -> 0", 3),
        (SIGN, "2; 3; 10; 11 -> 0", 11),
        (SIGN, "2; 3; 10; ...; 3; 10 -> 0", 3),
        (HELPER, "9; 2; 3 T; 6; 7 -> 0", 6),
    ],
)
def test_steps_that_no_path_joins_are_an_error(code, text, line):
    assert errors(findings(code, text)) == [("infeasible-edge", line)]


@pytest.mark.parametrize(
    ("code", "text", "lines"),
    [
        (SIGN, "3; 4; 5; 8; 10 -> 0", [2]),
        (SIGN, "2; 3; 5; 8; 3; 5; 8; 10 -> 0", [4]),
        (SIGN, "2; 3; 4 T; 8 -> 0", [5, 10]),
        (HELPER, "9; 2; 3; 4; 6; 7 -> 0", [2]),
    ],
)
def test_a_path_through_statements_left_out_is_a_warning(code, text, lines):
    found = findings(code, text)
    assert (errors(found), warnings(found)) == ([], lines)


def test_a_contradicted_branch_is_named():
    (finding,) = findings(SIGN, "2; 3; 4 F; 5; 8; 10 -> 0")
    assert finding.message == (
        "The trace says that `x > 0` on line 4 is False, but goes on to line 5,"
        " where only True leads."
    )


def test_the_sandbox_is_never_imported():
    script = (
        "import sys\n"
        "from exerscope_core.program import Program\n"
        "from exerscope_core.traces.trace import Trace\n"
        "from remind_core.checks.verdict import check_structure\n"
        "check_structure(Program.from_code('x = 1'), Trace(steps=[{'line': 1}]))\n"
        "sys.exit(bool({'exerscope_core.evaluation', 'wasmtime', 'networkx'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0

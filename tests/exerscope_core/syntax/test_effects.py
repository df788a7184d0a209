"""A function has an effect if a real run of it changes what it was given, or a global."""

import ast
import copy

import pytest

from exerscope_core.syntax.effects import Effects

BODIES = [
    "rows.append([])",
    "first = rows[0]; first.append(2)",
    "own = [rows]; own[0].clear()",
    "own = list(rows); own[0].append(2)",
    "own = {}; own['a'] = rows; own['a'].pop()",
    "own = []; own.append(TABLE); own[0]['a'] = 1",
    "for i, row in enumerate(rows): row[i] = 9",
    "rows += [[2]]",
    "helper()",
    "own = sorted(rows); own.append([])",
    "own = rows + []; own.pop()",
    "grid = [[0] * len(rows) for _ in rows]; grid[0][0] = rows[0][0]",
    "total = rows[0][0]; total += 1",
    "own = {}; own['a'] = []; own['a'].append(rows)",
]


@pytest.mark.parametrize("body", BODIES)
def test_the_verdict_is_that_of_a_real_run(body):
    code = f"TABLE = {{}}\ndef helper(): TABLE.update(b=1)\ndef f(rows):\n    {body}"
    names, rows = {}, [[1]]
    exec(code, names)
    before = copy.deepcopy((rows, names["TABLE"]))
    names["f"](rows)
    assert Effects([ast.parse(code)]).of_name("f") is ((rows, names["TABLE"]) != before)

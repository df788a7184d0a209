"""What cells leave behind, beside what they leave in a real IPython."""

import json
import os
import subprocess
import sys

import pytest

from exerscope_core.context import load_program
from exerscope_core.evaluation import evaluator
from exerscope_core.program import EngineSettings

FIRST, LAST = "x = [1]\ndef size(a): return len(a)", "def f():\n    return x"
TWICE = "-n2 -r1"
EXACT = [
    f"%%timeit {TWICE}\nx = [2]",
    f"\n%%timeit {TWICE} x = [3]\nx.append(sum(range(9)))",
    f"%timeit {TWICE} x = [2]",
    f"%%capture\n%%timeit {TWICE}\nx = [2]",
    f"%time %timeit {TWICE} x = [2]",
    "# Not the first line.\nx = [2]\n%%time\nx = [3]",
    "%%time\nx = [2]\n%time x.append(3)",
    "%%capture --no-stderr\nx = [2]",
    "%%prun -q x = [2]\nx.append(3)",
    "%prun -q -s time x = [2]",
    "x = %time sorted({3, 2})",
    "%time (x, y) = [2], 3",
    "%time x = [2, \\\n    3]",
    "for n in (2, 3):\n    %time x.append(n)",
    "%%html\nx = [2]",
    "  x = [2]\n  x.append(3)",
    ">>> x = [2]\n>>> for n in (3,):\n...     x.append(n)",
    "from __future__ import division, print_function\nx = [1 / 2]",
    "display(x.pop())",
    "x[0]?\nx = [2]",
    "%xdel x",
    "%reset -f",
    "%reset -f\nx = [2]",
    "%reset -f out",
]
CONDITIONAL = [
    f"%timeit {TWICE} size(x)",
    f"import math\n%timeit {TWICE} math.fsum(x)",
    f"took = %timeit -o {TWICE} sorted(x)\nif took.best > 1:\n    print('slow')",
    "%%capture shown\nx = [2]",
    "import asyncio\nawait asyncio.sleep(0)",
    "1 / 0",
    "get_ipython().run_line_magic('pwd', '')",
]
UNKNOWN = [
    f"%%timeit {TWICE}\nx.append(2)",
    f"%timeit {TWICE} x[0] += 1",
    f"%%timeit {TWICE}\nglobal x\nx = x + [2]",
    f"%timeit {TWICE} -v x pass",
    "%%capture x\nprint(2)",
    "x[0] = %pwd",
]
REAL_IPYTHON = """
import json, sys
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.io import capture_output

shell, results = InteractiveShell.instance(), []
for cells in json.load(sys.stdin):
    shell.reset()
    with capture_output():
        for cell in cells:
            shell.run_cell(cell)
    results.append(repr(shell.user_ns["x"]) if "x" in shell.user_ns else "NameError")
print(json.dumps(results))
"""


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    cells, home = EXACT + CONDITIONAL + UNKNOWN, tmp_path_factory.mktemp("ipython")
    ran = subprocess.run(
        [sys.executable, "-c", REAL_IPYTHON],
        input=json.dumps([[FIRST, cell] for cell in cells]),
        env=os.environ | {"IPYTHONDIR": str(home)},
        capture_output=True,
        text=True,
        check=True,
    )
    return dict(zip(cells, json.loads(ran.stdout.splitlines()[-1]), strict=True))


@pytest.fixture
def evaluated(tmp_path):
    def evaluate(cell, engine="wasm"):
        cells = [{"cell_type": "code", "source": source} for source in (FIRST, cell, LAST)]
        path = tmp_path / "a.ipynb"
        path.write_text(json.dumps({"cells": cells}))
        return evaluator.evaluate(load_program(path, "f()", settings=EngineSettings(engine)))

    return evaluate


@pytest.mark.parametrize("cell", EXACT)
def test_a_cell_leaves_what_it_leaves_in_ipython(real, evaluated, cell):
    found = evaluated(cell)
    assert (found.raises or found.output) == real[cell]
    assert [one for one in found.conditions if one.kind != "python"] == []


@pytest.mark.parametrize("engine", ["wasm", "auto"])
@pytest.mark.parametrize("cell", CONDITIONAL)
def test_what_cannot_run_spoils_no_later_cell_and_is_a_condition(real, evaluated, cell, engine):
    found = evaluated(cell, engine)
    assert (found.output, bool(found.conditions)) == (real[cell], True)


@pytest.mark.parametrize("cell", UNKNOWN)
def test_what_a_magic_changes_in_its_own_way_is_unknown(real, evaluated, cell):
    assert real[cell] != "[1]"
    assert evaluated(cell).status == "undecided"


def test_an_extensions_cell_may_define_any_name(evaluated):
    assert evaluated("%%cython\nx = [2]").conditions

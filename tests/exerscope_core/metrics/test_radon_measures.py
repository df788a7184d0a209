"""Counting a statement or a node at a time gives what radon gives for the whole."""

import inspect
import json.decoder
import shlex
import textwrap

import pytest
from radon.metrics import h_visit
from radon.raw import analyze

from exerscope_core.metrics.halstead import halstead
from exerscope_core.metrics.lines import count_lines
from exerscope_core.source import lines_of, parse


def counted(code):
    return count_lines(parse(code), lines_of(code))


@pytest.mark.parametrize("module", [json.decoder, shlex, textwrap])
def test_whole_modules_agree_with_radon(module):
    code = inspect.getsource(module)
    assert counted(code).source == analyze(code).sloc
    ours, theirs = halstead(parse(code)), h_visit(code).total
    assert ours.volume == pytest.approx(theirs.volume, abs=0.01)
    assert ours.difficulty == pytest.approx(theirs.difficulty, abs=0.01)


def test_a_statement_is_one_logical_line_however_it_is_laid_out():
    assert counted("x = f(\n    1,\n    # Why.\n    2,\n)\n") == (5, 1)
    assert counted("x = f(1, 2); y = 3\n") == (1, 2)


def test_a_statement_that_radon_cannot_take_is_still_counted():
    assert counted("x = [\n" + "    1,\n" * 5000 + "]\n") == (5002, 1)
    assert counted("x = 'a\fb'\ny = 2\n") == (2, 2)

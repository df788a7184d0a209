"""Another spelling of a library's object settles nothing, and other data in it still does."""

from random import Random

import numpy as np
import pandas as pd
import pytest

from exerscope_core.tracer.rendering import render
from exerscope_core.traces.library_values import compare_data

TABLE = "   a    b\n0  1  0.5\n1  2  1.5"
SERIES = "day\nmon    0.333333\ntue         NaN\nName: s, dtype: float64"
UNSETTLED = [
    ("0.5", "np.float64(0.5)"),
    ("0.1", "np.float32(0.1)"),
    ("np.float32(0.10000000149)", "np.float32(0.1)"),
    ("True", "np.True_"),
    ("{'a': (1, 2.0)}", "{'a': (np.int64(1), np.float64(2.0))}"),
    ("{1: 2}", "{np.int64(1): 2}"),
    ("[1, 2]", "array([1, 2])"),
    ("(1, 2)", "array([1., 2.], dtype=float32)"),
    ("'[1 2]'", "array([1, 2])"),
    ("[1 2]", "array([1, 2])"),
    ("5", "array(5)"),
    ("array([0.3333333333333333])", "array([0.33333333])"),
    ("array([0.667, 1.235e+05])", "array([0.66666667, 123456.])"),
    ("[0, 1, 2]", "array([0, ..., 2])"),
    ("array(['2024-01-01T00'], dtype='datetime64')", "array(['2024-01-01'], dtype='datetime64')"),
    ("[1, None]", "Series([1.0, nan])"),
    ("{'x': 1}", "Series([1], index=['x'])"),
    ("[0.3333333333, None]", SERIES),
    ("pd.DataFrame([[1, 2]], columns=['a', 'b'])", "DataFrame({'a': [1], 'b': [2]})"),
    ("DataFrame({'a': [1, 2]})", TABLE),
    (TABLE.replace("0.5", "0.500"), TABLE),
    ("Timestamp('2024-01-25')", "Timestamp('2024-01-25 00:00:00')"),
    ("Timedelta('1D')", "Timedelta('1 days 00:00:00')"),
    ("Login(word=SecretStr('a'))", "Login(word=SecretStr('**********'))"),
    ("<User: a>", "User(name='a')"),
    ("{'name': 'a'}", "User(name='a')"),
    ("'<b>'", "Markup('<b>')"),
    ("'Yes'", "l'Yes'"),
]
WRONG = [
    ("0.6", "np.float64(0.5)"),
    ("None", "np.int64(3)"),
    ("False", "np.True_"),
    ("{'a': (1, 3)}", "{'a': (np.int64(1), np.int64(2))}"),
    ("[1, 3]", "array([1, 2])"),
    ("[1]", "array([1, 2])"),
    ("3", "array([1, 2])"),
    ("None", "array([1, 2])"),
    ("array([1., 2.])", "array([1.4, 2.], dtype=float32)"),
    ("[[1, 2], [3, 5]]", "array([[1, 2],\n       [3, 4]])"),
    ("[1, 0]", "Series([1.0, nan])"),
    ("[0.4, None]", SERIES),
    ("{'a': [1, 3]}", "DataFrame({'a': [1, 2]})"),
    (TABLE.replace("1.5", "2.5"), TABLE),
    ("Timestamp('2024-01-26')", "Timestamp('2024-01-25 00:00:00')"),
    ("User(name='b')", "User(name='a')"),
    ("Own('b')", "Own('a')"),
    ("PosixPath('b')", "PosixPath('a')"),
    ("array('i', [1])", "array('i', [2])"),
    ("'<i>'", "Markup('<b>')"),
]


@pytest.mark.parametrize(
    ("pair", "verdict"), [*((p, None) for p in UNSETTLED), *((p, False) for p in WRONG)]
)
def test_either_way_round(pair, verdict):
    assert compare_data(*pair, {"Own"}) is verdict
    assert compare_data(*pair[::-1], {"Own"}) is verdict


@pytest.mark.parametrize("seed", range(100))
def test_real_spellings_of_one_value_never_differ_and_those_of_another_do(seed):
    random = Random(seed)
    scale = 10.0 ** random.randint(-9, 12)
    numbers = [random.uniform(-1, 1) * scale for _ in range(random.randint(1, 6))]
    kind = random.choice(["float64", "float32", "int64"])

    def spellings(numbers):
        array = np.array(numbers).astype(kind)
        series = pd.Series(array)
        with np.printoptions(precision=3):
            short = repr(array)
        plain = [repr(array.tolist()), repr(list(array))]
        return [repr(array), short, repr(series), render(array)[0], render(series)[0], *plain]

    texts = spellings(numbers)
    others = spellings([numbers[0] + 2 + scale, *numbers[1:]])
    for one in texts:
        assert [two for two in texts if compare_data(one, two) is False] == [], one
        assert [two for two in others if compare_data(one, two) is not False] == [], one

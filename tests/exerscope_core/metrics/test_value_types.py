import pytest

from exerscope_core.metrics.value_types import category_of, match_types


@pytest.mark.parametrize(
    ("category", "texts", "printed"),
    [
        ("Int", ["2", "-7", "9" * 5000], ["12\n"]),
        ("Decimal", ["2.34", "inf", "Decimal('1')"], ["0.5000"]),
        ("String", ["'2'", '"a"', "'it's'"], ["YES", "007", "1 2", "1,2", "", "[a] b", "1\n2"]),
        ("Binary", ["True"], ["False", "true"]),
        ("List", ["[1, <A at 0x1>]"], ["[1]"]),
        ("Tuple", ["(2, 7)", "()"], ["(1,)"]),
        ("Object", ["{'age': 10}", "set()", "None", "Point(x=1)"], ["None", "<class 'int'>"]),
    ],
)
def test_categories(category, texts, printed):
    assert {category_of(text) for text in texts} == {category}
    assert {category_of(text, printed=True) for text in printed} == {category}


@pytest.mark.parametrize(
    ("expected", "prediction", "right", "printed", "matches"),
    [
        ("[1]", "[1]", True, False, (True, True)),
        ("[1]", "[2]", False, False, (True, False)),
        ("[1]", "(1,)", False, False, (False, False)),
        ("7.0", "7", True, False, (False, False)),
        ("{}", "None", False, False, (False, False)),
        ("Counter({1: 2})", "{1: 2}", True, False, (True, True)),
        ("NO", "", False, True, (False, False)),
        ("22", "'22'", True, True, (True, True)),
    ],
)
def test_type_match_and_value_match(expected, prediction, right, printed, matches):
    found = match_types(expected, prediction, right, printed=printed)
    assert (found.type_match, found.value_match) == matches

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exerscope_core.replies import StatedAnswer, fenced_code, last_answer, last_json
from remind_core.prediction import Answer


@pytest.mark.parametrize(
    ("reply", "output"),
    [
        ("[ANSWER]3[/ANSWER] No, wait. [ANSWER] 4 [/ANSWER]", "4"),
        ("I will use [ANSWER] tags.\n[ANSWER]4[/ANSWER]", "4"),
        ("<answer>`'a  b'`</answer>", "'a  b'"),
        ("[ANSWER]\n```python\n[1, 2]\n```\n[/ANSWER]", "[1, 2]"),
        ("[ANSWER]assert f('==') == '1'[/ANSWER]", "'1'"),
        ("We assert that x == 3 first.\nassert f(1) == 3\nSo:\nassert f(1) == 4  # done", "4"),
        ("Hence: `assert f(1) == {'a': 1}`.", "{'a': 1}"),
        ("assert f(1) == 3\n[ANSWER]4[/ANSWER]\nOne may assert that a == b too.", "4"),
        ("<think>3?</think>4", "4"),
        ("3? [ANSWER]3[/ANSWER]</think>\r\n4", "4"),
        ("<think>It ends a tag.</think>[ANSWER]'</think>'[/ANSWER]", "'</think>'"),
        ("[ANSWER]'</think>'[/ANSWER]", "'</think>'"),
        ("Output: 3\nOn reflection:\n**Final answer:** `[4]`", "[4]"),
        ("The answer is 8.5.", "8.5"),
        ("```\nCounter({'a': 1})\n```", "Counter({'a': 1})"),
        ("[ANSWER]<Node 3>[/ANSWER]", "<Node 3>"),
        ("[ANSWER]'raises KeyError'[/ANSWER]", "'raises KeyError'"),
    ],
)
def test_the_last_answer_counts(reply, output):
    assert last_answer(reply) == StatedAnswer(output=output)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I cannot tell.",
        "banana",
        "<think>[ANSWER]3[/ANSWER]",
        "[ANSWER][1, 2,",
        "[ANSWER][/ANSWER]",
        "The result is hard to know.",
    ],
)
def test_a_reply_may_have_no_answer(reply):
    assert last_answer(reply) is None


@pytest.mark.parametrize(
    ("reply", "output", "json_string"),
    [
        ('```json\n{"reasoning": "so: assert f(1) == 3", "answer": "[4]"}\n```', "[4]", "[4]"),
        ('{\n "reasoning": "it is "odd"",\n "answer": "a b"\n}', "a b", "a b"),
        ('{"answer": "1"}\nNo:\n{"answer": [2, true]}', "[2, true]", None),
        ('{\n "answer": {1: 2}\n}', "{1: 2}", None),
        ('{"answer": (1, 2)}', "(1, 2)", None),
        ('{"answer": "["a"]"}', '["a"]', '["a"]'),
        ('{"answer": " "}', "' '", " "),
        ('assert f(1) == {"answer": 1}', '{"answer": 1}', None),
        ('[ANSWER]\n{"answer": 1}\n[/ANSWER]', '{"answer": 1}', None),
    ],
)
def test_an_answer_may_be_a_field_of_json_even_if_that_is_broken(reply, output, json_string):
    assert last_answer(reply) == StatedAnswer(output=output, json_string=json_string)


@pytest.mark.parametrize("script", [False, True])
def test_an_exception_is_an_answer(script):
    assert last_answer("[ANSWER]raises KeyError[/ANSWER]", script=script).raises == "KeyError"


@pytest.mark.parametrize(
    ("text", "stdout"),
    [("\n  a\n\nb\n", "  a\n\nb\n"), ("7", "7\n"), ("\n```\n7\n```\n", "7\n"), ("\n", "")],
)
def test_a_scripts_answer_keeps_its_spaces(text, stdout):
    assert last_answer(f"[ANSWER]{text}[/ANSWER]", script=True) == StatedAnswer(stdout=stdout)


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ('{"a": 1}', 1),
        ('Like {"a": 0} or {x}, so:\n```json\n{"a": 1}\n```\nDone {"b": 2}.', 1),
        ('```json\n{"a": 0}\n```\nNo, that is wrong: {"a": 1}', 1),
        ('<think>{"a": 0}</think>{"a": 1}', 1),
        ('{"a": "</think>"}', "</think>"),
        ('{"result": {"a": 1}}', 1),
        ("{'a': [True, null,], }", [True, None]),
        (r"""{"a": "it\'s"}""", "it's"),
        ('{"a": "two\nlines"}', "two\nlines"),
        ('{"a": [{"b": 1}, {"b"', None),
        ('{"a":' * 5000, None),
        ("{__import__('os')}", None),
    ],
    ids=range(12),
)
def test_json_is_found_amid_prose(reply, value):
    assert (last_json(reply, ["a"]) or {}).get("a") == value


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ("x = 1", "x = 1"),
        ("```python\nx = 0\n```\n```py\nx = 1\n```\nIt prints\n```\n1\n```", "x = 1\n"),
        ("1. So:\n   ```\n   if x:\n       y\n   ```", "if x:\n    y\n"),
        ("````python\nx = '''\n```\n'''\n````", "x = '''\n```\n'''\n"),
    ],
)
def test_fenced_code(reply, code):
    assert fenced_code(reply) == code


PIECES = ["[ANSWER]", "[/ANSWER]", "</think>", "```", "\n", "assert f == ", '{"a":', "}", "\0", "1"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join))
def test_any_text_gives_an_answer_or_none(reply):
    answer = last_answer(reply)
    assert answer is None or answer.output or answer.raises
    found = last_json(reply, ["a"])
    assert found is None or "a" in found


@pytest.mark.parametrize(
    ("one", "other", "agrees"),
    [
        (Answer(output="8.50"), Answer(output="8.5", stdout="x"), True),
        (Answer(output="'1'"), Answer(output="1"), False),
        (Answer(output="1", stdout="a"), Answer(output="1", stdout="b"), False),
        (Answer(output="<A object at 0x1>"), Answer(output="A(x=1)"), None),
        (Answer(raises="json.JSONDecodeError"), Answer(raises="JSONDecodeError"), True),
        (Answer(raises="KeyError"), Answer(output="None"), False),
        (Answer(stdout="0.5\n"), Answer(stdout="0.5000000000"), False),
        (Answer(stdout=""), Answer(stdout="1"), False),
    ],
)
def test_answers_are_compared_by_value(one, other, agrees):
    assert one.agrees_with(other) is other.agrees_with(one) is agrees

import pytest

from exerscope_core.errors import InputError
from exerscope_core.traces.trace import Step
from exerscope_core.traces.trace_format import (
    MAX_STEPS,
    MAX_VALUE_CHARACTERS,
    read_trace,
    trace_in_reply,
)


@pytest.mark.parametrize(
    "step",
    [
        {"line": 2, "set": {"a": "[1, None]"}, "branch": True},
        {"line": 2, "set": [{"name": "a", "value": "[1, None]"}], "branch": True, "skip": False},
        {"line": "2", "set": {"a": [1, None]}, "branch": "True", "file": None, "note": "extra"},
        {"line": 2.0, "set": [["a", "[1, None]"]], "branch": 1, "file": ""},
    ],
)
def test_harmless_forms_read_alike(step):
    trace = read_trace({"steps": [step, {"skip": True, "line": 0}], "output": 3, "raises": None})
    assert trace.steps == [Step(line=2, set={"a": "[1, None]"}, branch=True), Step(skip=True)]
    assert (trace.output, trace.raises) == ("3", None)
    assert read_trace(trace.model_dump()) == trace


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "not a list"),
        ({"output": "1"}, "no list of `steps`"),
        ({"steps": [{"line": 1}, "x"]}, r'steps\[1\] is "x"'),
        ({"steps": [{}]}, r"steps\[0\] has neither"),
        ({"steps": [{"line": 0}]}, "has 0 as its `line`"),
        ({"steps": [{"line": True}]}, "has true as its `line`"),
        ({"steps": [{"line": "2-3"}]}, "as its `line`"),
        ({"steps": [{"line": 1, "set": "a=1"}]}, "as its `set`"),
        ({"steps": [{"line": 1, "set": [{"name": "a"}]}]}, "in its `set`"),
        ({"steps": [{"line": 1, "branch": "maybe"}]}, "as its `branch`"),
        ({"steps": [], "output": "1", "raises": "KeyError"}, "both"),
        ({"steps": [], "stdout": 1}, "as its `stdout`"),
        ({"steps": [1] * (MAX_STEPS + 1)}, "more steps than the limit"),
        ({"steps": [], "output": "1" * (MAX_VALUE_CHARACTERS + 1)}, "longer than the limit"),
    ],
)
def test_a_malformed_trace_is_refused_with_its_position(data, message):
    with pytest.raises(InputError, match=message):
        read_trace(data)


TRACE = '{"steps": [{"line": 2, "set": {"x": "\'a\'"}}],\n "output": "1"}'


@pytest.mark.parametrize(
    "text",
    [
        f"Sure! Here it is:\n\n```json\n{TRACE}\n```\nTell me if you need more.",
        f'<think>{{"steps": []}}</think>\n{TRACE}',
        f'First try: {{"steps": [], "output": "0"}}\nCorrected:\njson\nCopy code\n{TRACE}',
        "> " + TRACE.replace("\n", "\n> "),
        TRACE.replace('"', "\u201d").replace("'", "\u2019").replace(" ", "\u00a0"),
        TRACE.replace("}]", "},]"),
        TRACE.replace("\n", "  // the only step\n"),
    ],
)
def test_a_trace_is_found_in_text_from_a_chat(text):
    trace = read_trace(trace_in_reply(text))
    assert (trace.steps[0].set, trace.output) == ({"x": "'a'"}, "1")


def test_a_trace_that_was_cut_off_is_not_found():
    assert trace_in_reply(f"Here it is: {TRACE[:-5]}") is None

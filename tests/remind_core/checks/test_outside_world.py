"""Real traces of programs that use a package which the sandbox lacks, in many styles."""

import json

import pytest

from exerscope_core.traces.trace_format import read_trace
from remind_core.checks.verdict import check, check_structure
from tests.support.outside_world import PROGRAMS, true_traces, with_late_mistake
from tests.support.shorthand import errors
from tests.support.styles import styled

FOLLOWED = """chained reply_attributes with_block call_in_condition and_or loop_over_stream
    loop_with_break nested_outside_loops append_in_loop comprehension none_check try_succeeds
    try_fails second_handler retries helpers helper_raises helper_in_comprehension recursion
    several_lines asserts polling polling_with_walrus looks_like_a_list generator_handed_out
    outside_base_class outside_base_calls_helper files missing_file""".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def traces():
    return true_traces()


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=pytest.mark.exhaustive if number % 3 else ())
        for number, name in enumerate(PROGRAMS)
    ],
)
def test_no_style_of_a_right_trace_gets_an_error(traces, name):
    program = PROGRAMS[name]
    styles = styled(program.entry.text, traces[name])
    for text, style in {json.dumps(data): style for style, data in styles.items()}.items():
        trace = read_trace(json.loads(text))
        verdict = check(program, trace)
        assert errors(verdict.findings + check_structure(program, trace)) == [], style
        # With that callback stepped over, nothing in the trace rests on the outside world.
        assert not verdict.confirmed or name == "pure_callback_called_later", style


@pytest.mark.parametrize("name", FOLLOWED)
def test_checking_goes_on_from_listed_assumptions_to_a_later_mistake(traces, name):
    faulty, line = with_late_mistake(traces[name])
    verdict = check(PROGRAMS[name], read_trace(faulty))
    assert errors(verdict.findings) == [("wrong-value", line)]
    assert verdict.assumptions


def test_steps_that_the_sandbox_never_saw_are_not_counted_as_checked(traces):
    trace = read_trace(traces["outside_base_calls_helper"])
    verdict = check(PROGRAMS["outside_base_calls_helper"], trace)
    assert verdict.execution.decided
    assert verdict.checked_steps <= len(verdict.execution.events) < len(trace.steps)

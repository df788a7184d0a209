"""The way in to the checks. Each reads a trace, aligns it, judges it and explains the outcome."""

import threading
from functools import partial

from exerscope_core.program import Program
from exerscope_core.traces.execution import Execution, Limits
from exerscope_core.traces.trace import Trace
from remind_core.checks.align.case import Case
from remind_core.checks.align.claims import aligned_with_evaluation
from remind_core.checks.align.endings import same_result
from remind_core.checks.explain.graph_flaws import graph_findings
from remind_core.checks.explain.summary import verdict_on
from remind_core.checks.explain.wording import folded
from remind_core.checks.findings import Finding, Verdict
from remind_core.checks.judge.conditions import allowing_for_conditions
from remind_core.checks.judge.structure import graph_flaws
from remind_core.checks.read.statement_index import StatementIndex
from remind_core.checks.read.trace_steps import read_mentions

_DEFAULT_LIMITS = Limits()


def check(
    program: Program,
    trace: Trace,
    *,
    limits: Limits = _DEFAULT_LIMITS,
    cancel: threading.Event | None = None,
) -> Verdict:
    """Evaluates the call, with the trace's own values for the outside world."""
    from exerscope_core.evaluation.evaluator import evaluate

    reading = read_mentions(StatementIndex(program), trace)
    evaluated = partial(evaluate, program, limits=limits, cancel=cancel)
    verdict = _judge_and_explain(aligned_with_evaluation(reading, evaluated, cancel))
    # A trace may go through a set of numbers in any order, as long as its answer is right.
    if verdict.error and verdict.error.kind != "wrong-output" and reading.code.makes_sets():
        in_any_order = partial(evaluated, any_order=True)
        other = _judge_and_explain(aligned_with_evaluation(reading, in_any_order, cancel))
        is_answer_wrong = same_result(program, trace, verdict.execution) is False
        if other.error != verdict.error and (other.error or not is_answer_wrong):
            return other
    return verdict


def check_against(program: Program, trace: Trace, execution: Execution) -> Verdict:
    """Checks a trace against an execution that the caller has, such as a real run."""
    return _judge_and_explain(Case(read_mentions(StatementIndex(program), trace), execution))


def check_structure(program: Program, trace: Trace) -> list[Finding]:
    """With no evaluation: steps that no path of the graph joins, and statements left out."""
    reading = read_mentions(StatementIndex(program), trace)
    return folded(graph_findings(reading, graph_flaws(reading)))


def _judge_and_explain(case: Case) -> Verdict:
    """An error that stands after all allowances is told with the whole execution beside it."""
    allowed, verdict = allowing_for_conditions(case), verdict_on(case)
    fair = verdict if allowed is case else verdict_on(allowed)
    return verdict if fair.error == verdict.error else fair

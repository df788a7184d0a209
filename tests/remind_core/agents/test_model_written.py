"""A model's replies to the real prompts. They show that the prompts are usable, not accuracy."""

import pytest

from exerscope_core.evaluation import evaluator
from remind_core.agents import baseline, executor, inspector_feedback, mutator
from remind_core.checks.verdict import check, check_structure
from remind_core.methods import mutation, rhda
from remind_core.prediction import Answer
from tests.support import fig5
from tests.support.model_written import BASELINES, CASES, FOLDER, MUTATED, REVIEWS, program


def reply(name):
    return (FOLDER / "replies" / f"{name}.txt").read_text(encoding="utf-8")


def evaluated(subject):
    execution = evaluator.evaluate(subject, traced=False)
    assert execution.decided
    return Answer.of(execution)


def errors(findings):
    return [finding.message for finding in findings if finding.severity == "error"]


@pytest.mark.parametrize("name", CASES)
def test_a_right_trace_is_read_and_gets_no_error(name):
    subject = program(name)
    trace = executor.read_reply(reply(name), subject)
    verdict = check(subject, trace)
    assert errors(check_structure(subject, trace)) == errors(verdict.findings) == []
    assert Answer.of(trace).agrees_with(Answer.of(verdict.execution))
    assert verdict.confirmed is not bool(CASES[name].get("outside") or subject.assume)


@pytest.mark.parametrize("name", MUTATED)
def test_both_variants_are_read(name):
    variants = mutator.read_reply(reply(f"mutator.{name}"), program(name))
    assert tuple(variants) == mutator.KINDS
    for variant in variants.values():
        assert evaluated(variant).agrees_with(evaluated(program(name)))


@pytest.mark.parametrize("name", REVIEWS)
def test_the_inspectors_reply_is_read(name):
    objections = inspector_feedback.read_reply(reply(f"inspector.{name}"), REVIEWS[name])
    expected = {} if name == "right_alone" else {"original": fig5.WRONG_STEP}
    assert {version: note.step for version, note in objections.items()} == expected


@pytest.mark.parametrize("name", ["right_objection", "mistaken_objection"])
def test_a_refinement_is_read(name):
    trace = executor.read_reply(reply(f"refinement.{name}"), fig5.PROGRAM)
    assert check(fig5.PROGRAM, trace).confirmed


@pytest.mark.parametrize(("method", "name"), BASELINES)
def test_a_baselines_answer_is_read(method, name):
    answer = baseline.read_reply(reply(f"{method}.{name}"), program(name))
    assert answer.agrees_with(evaluated(program(name)))


def test_a_rewrite_is_read():
    rewrite = mutation.read_reply(reply("mutation.loop_else"), program("loop_else"))
    assert evaluated(rewrite).agrees_with(evaluated(program("loop_else")))


def test_a_reflection_is_read():
    assert "-33" in rhda.read_reflection(reply("rhda_reflect.flawed"))

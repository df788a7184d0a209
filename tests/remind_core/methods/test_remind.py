"""The paper's method and its ablations."""

import asyncio
import threading
from contextlib import aclosing

import pytest

from remind_core.methods import METHODS
from remind_core.models.openai_client import OpenAIModel
from remind_core.models.protocol import ModelError
from remind_core.predict import predict
from tests.support import fig5
from tests.support.model_server import (
    HANG,
    ScriptedServer,
    agent_of,
    answering,
    code_of,
    error,
    reply_with,
)
from tests.support.predicting import but, last_message, predicted


def by_version(original, semantic, structural):
    """Answers for the paper's example and its variants, whatever the feedback."""
    answers = {fig5.CODE: original, fig5.SEMANTIC: semantic, fig5.STRUCTURAL: structural}

    def respond(body):
        if agent_of(body) == "mutator":
            return fig5.respond(body)
        answer = answers[code_of(body)]
        return reply_with(body, answer) if isinstance(answer, str) else answer

    return respond


def kinds(findings):
    return [finding.kind for finding in findings]


async def test_fig_5():
    activities = []
    prediction, server = await predicted(fig5.respond, "remind", progress=activities.append)

    assert (prediction.first_answer.output, prediction.output) == ("4", "3")
    assert (prediction.status, prediction.evaluated_output) == ("consistent", None)
    assert sorted(server.agents[:4]) == ["executor"] * 3 + ["mutator"]
    assert server.agents[4:] == ["inspector", "refinement", "inspector"]
    shown = server.requests[4]["messages"][-1]["content"]
    assert shown.count("CFG of specialFilter") == 3
    assert "the semantic variant returns 3" in shown
    assert "Step 9, at the CFG node [line 5: if num > 10 ->" in last_message(server, "refinement")
    note, disagreement = prediction.repaired
    assert (note.kind, note.line, note.step) == ("inspector-note", 5, fig5.WRONG_STEP)
    assert fig5.CODE.split("\n")[4][note.range.start_column : note.range.end_column] == "num > 10"
    assert fig5.FEEDBACK in note.feedback
    assert (disagreement.kind, disagreement.line) == ("variant-disagreement", 9)
    assert not prediction.findings
    assert [(v.kind, v.agrees) for v in prediction.variants] == [(k, True) for k in fig5.VARIANTS]
    assert (prediction.usage.calls, prediction.usage.prompt_tokens) == (7, 700)
    assert {a.partition(":")[0] for a in activities} == {"Mutator", "Executor", "Inspector"}


async def test_traces_that_agree_take_two_waves_and_the_inspector():
    waves = [threading.Barrier(2, timeout=120), threading.Barrier(2, timeout=120)]

    def respond(body):
        if agent_of(body) != "inspector":  # Each other request is held until its partner is in.
            waves[code_of(body) != fig5.CODE].wait()
        return reply_with(body, "3")

    prediction, _ = await predicted(respond, "remind")
    assert (prediction.status, prediction.usage.calls) == ("unchecked", 5)


@pytest.mark.parametrize("rounds", [0, 1, 2])
async def test_a_dispute_ends_after_its_rounds_with_the_originals_answer(rounds):
    prediction, server = await predicted(fig5.never_learns, "remind", rounds=rounds)
    assert (prediction.status, prediction.output) == ("disputed", "4")
    assert server.agents.count("refinement") == rounds
    assert kinds(prediction.findings) == ["variant-disagreement", "inspector-note"][: rounds + 1]
    assert not prediction.repaired


@pytest.mark.parametrize(
    "reply",
    ["Looks odd.", {"faults": "yes"}, {"faults": [{"step": 999, "feedback": "x"}]}, error(500)],
)
async def test_without_a_usable_inspector_the_findings_are_the_feedback(reply):
    respond = but(fig5.respond, inspector=reply, refinement=fig5.RIGHT_TRACE)
    prediction, server = await predicted(respond, "remind")
    assert "The trace returns 4, but that of the semantic" in last_message(server, "refinement")
    assert (prediction.status, prediction.output) == ("consistent", "3")
    assert "named no faulty step" in prediction.notes[0]


async def test_an_impossible_edge_is_refined_though_the_answers_agree():
    steps = [{"line": 3}, {"line": 4}, {"line": 5, "branch": False}, {"line": 6}, {"skip": True}]
    respond = but(by_version({"steps": steps, "output": "3"}, "3", "3"), inspector="?")
    prediction, server = await predicted(but(respond, refinement=fig5.RIGHT_TRACE), "remind")
    (finding,) = prediction.repaired
    assert finding.kind == "infeasible-edge"
    assert finding.message in server.requests[4]["messages"][-1]["content"]
    assert finding.message in last_message(server, "refinement")


async def test_a_faulty_variant_is_refined_and_its_lines_are_never_shown():
    fault = {"trace": "structural", "step": 2, "line": 4, "feedback": "Variant's own line 4."}
    right = fig5.VARIANTS["structural"][1]
    respond = by_version(fig5.RIGHT_TRACE, "3", {**right, "output": "5"})
    respond = but(respond, inspector={"faults": [fault]}, refinement=right)
    prediction, server = await predicted(respond, "remind", rounds=1)
    assert [code_of(b) for b in server.requests if agent_of(b) == "refinement"] == [fig5.STRUCTURAL]
    assert (prediction.status, prediction.output) == ("consistent", "3")
    assert not prediction.findings
    assert not prediction.repaired  # The original's trace had nothing to mend.


async def test_a_variant_that_behaves_differently_is_kept_as_a_signal():
    respond = but(by_version(fig5.RIGHT_TRACE, "3", "5"), inspector={"faults": []})
    prediction, server = await predicted(respond, "remind")
    assert (prediction.status, prediction.output) == ("disputed", "3")
    assert [variant.agrees for variant in prediction.variants] == [True, False]
    assert [(f.kind, f.line) for f in prediction.findings] == [("variant-disagreement", 9)]
    assert "refinement" not in server.agents


@pytest.mark.parametrize(
    "code", ["def specialFilter(:", "def other(nums): pass", "def specialFilter(): pass", "", 7]
)
async def test_a_variant_that_is_no_program_is_dropped(code):
    variants = {"semantic": code, "structural": f"```python\n{fig5.STRUCTURAL}```"}
    prediction, _ = await predicted(but(answering("3"), mutator=variants), "remind")
    assert [(v.kind, v.code) for v in prediction.variants] == [("structural", fig5.STRUCTURAL)]
    assert prediction.status == "unchecked"
    assert "semantic variant was dropped" in prediction.notes[0]


@pytest.mark.parametrize("reply", ["No.", error(500)])
async def test_a_prediction_goes_on_without_variants(reply):
    prediction, _ = await predicted(but(answering("3"), mutator=reply), "remind")
    assert (prediction.status, prediction.output, prediction.variants) == ("unchecked", "3", [])
    assert prediction.notes[0].startswith("There are no variants")


async def test_an_unusable_refinement_leaves_the_last_trace():
    prediction, _ = await predicted(but(fig5.respond, refinement="Sorry."), "remind", rounds=1)
    assert (prediction.status, prediction.output) == ("disputed", "4")


async def test_a_study_sees_every_failed_request():
    with ScriptedServer(but(answering("3"), mutator=error(500))) as server:
        async with aclosing(OpenAIModel("m", base_url=server.url, retries=0)) as model:
            with pytest.raises(ModelError):
                await METHODS["remind"].run(fig5.PROGRAM, model)


async def test_cancelling_leaves_nothing_running():
    with ScriptedServer(lambda body: HANG) as server:
        async with aclosing(OpenAIModel("m", base_url=server.url)) as model:
            before = asyncio.all_tasks()
            task = asyncio.create_task(predict(fig5.PROGRAM, method="remind", model=model))
            await asyncio.to_thread(server.wait_for, 2)
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            assert not [t for t in asyncio.all_tasks() - before if "remind_core" in repr(t)]


async def test_without_the_mutator_the_inspector_is_always_asked():
    prediction, server = await predicted(fig5.respond, "remind-no-mutator")
    assert server.agents == ["executor", "inspector", "refinement", "inspector"]
    assert (prediction.output, kinds(prediction.repaired)) == ("3", ["inspector-note"])


@pytest.mark.parametrize(
    ("answers", "winner", "status"),
    [
        (("4", "3", "3.0"), "3", "disputed"),
        (("4", "3", "5"), "4", "disputed"),
        (("4", "4", "3"), "4", "disputed"),
        (("3", "3", "3"), "3", "unchecked"),
    ],
)
async def test_without_the_inspector_the_majority_wins(answers, winner, status):
    prediction, server = await predicted(by_version(*answers), "remind-no-inspector")
    assert (prediction.output, prediction.status) == (winner, status)
    assert len(server.requests) == 4

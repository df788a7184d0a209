"""ReMind with an Inspector that also evaluates steps in the sandbox.

Where the sandbox reaches an ending, it settles what variants could only hint at. So the Mutator
is asked only once evaluation has stopped short.
"""

import asyncio
from dataclasses import replace

from exerscope_core.program import Program
from remind_core.agents import executor, mutator
from remind_core.agents.conversation import Inquiry
from remind_core.agents.disclosure import Disclosure
from remind_core.agents.inspector import Inspector
from remind_core.agents.review import Review
from remind_core.models.protocol import Request
from remind_core.prediction import Prediction


async def predict(inquiry: Inquiry) -> Prediction:
    inspector = Inspector(inquiry, evaluates=True)
    review = await inspector.review([await executor.trace(inquiry, inquiry.program)])
    if not review.evaluated:
        variants = await mutator.mutate(inquiry, await asyncio.to_thread(_with_assumptions, review))
        attempts = await executor.trace_variants(inquiry, variants)
        review = await inspector.review([*review.attempts, *attempts])
    for _ in range(inquiry.rounds):
        if review.clean or not (feedback := await inspector.guide(review)):
            break
        review = await inspector.review(await executor.refine(inquiry, review.attempts, feedback))
    return inspector.conclude(review)


def first_requests(program: Program) -> list[Request]:
    return [executor.trace_request(program)]


def _with_assumptions(review: Review) -> Program:
    """Variants get the first trace's outside world, or they would differ by their guesses alone."""
    program, execution = review.original.attempt.program, review.original.execution
    values: dict[str, set[str]] = {}
    for assumption in execution.assumptions if execution else ():
        values.setdefault(assumption.expression, set()).add(assumption.value)
    steady = {expression: seen.pop() for expression, seen in values.items() if len(seen) == 1}
    # An expression holds the evaluated arguments of its call.
    disclosure = Disclosure(program, execution.files_read if execution else None)
    told = {name: value for name, value in steady.items() if disclosure.allows(f"{name} {value}")}
    return replace(program, assume={**told, **program.assume})

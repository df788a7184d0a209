"""The requests that the replies in tests/fixtures/model_written answer.

`python -m tests.support.model_written FOLDER` writes each as a file, for a model to answer anew.
"""

import sys
import tomllib
from dataclasses import replace
from pathlib import Path

from exerscope_core.program import Program, SourceFile
from exerscope_core.traces.trace_format import read_trace
from remind_core.agents import baseline, executor, inspector_feedback, mutator
from remind_core.agents.executor import Attempt
from remind_core.agents.review import Checked, Review
from remind_core.checks.explain.wording import warning
from remind_core.checks.verdict import check_structure
from remind_core.methods import mutation, rhda
from tests.support import fig5
from tests.support.shared import ROOT

FOLDER = ROOT / "tests" / "fixtures" / "model_written"
CASES = tomllib.loads((FOLDER / "cases.toml").read_text(encoding="utf-8"))
MUTATED = ["try_finally", "stack_class", "quotes_and_escapes", "script"]
BASELINES = [
    ("cot", "quotes_and_escapes"),
    ("cot", "escaping_exception"),
    ("cot", "script"),
    ("coc", "aliasing"),
    ("coc", "printing"),
    ("rhda", "word_counts"),
]
FLAWED_HYPOTHESIS = (
    "1. The loop looks at each number.\n2. It keeps those above 10: 71, -33, 75, 21 and 19.\n"
    "3. Both end digits are odd in 71, -33, 75 and 19.\n[ANSWER]4[/ANSWER]"
)


def program(name):
    case = CASES[name]
    others = tuple(
        SourceFile(path, path.removesuffix(".py").replace("/", "."), text)
        for path, text in case.get("others", {}).items()
    )
    alone = Program.from_code(case["code"], case.get("call"), stdin=case.get("stdin", ""))
    return replace(alone, others=others, assume=case.get("assume", {}))


def review(trace, *, variants):
    """A review of a trace of the paper's example, alone or beside right traces of its variants."""
    attempts = [Attempt("original", fig5.PROGRAM, read_trace(trace))]
    for kind, (code, right) in fig5.VARIANTS.items() if variants else ():
        attempts.append(Attempt(kind, Program.from_code(code, fig5.CALL), read_trace(right)))
    return Review([Checked(a, check_structure(a.program, a.trace)) for a in attempts])


REVIEWS = {
    "disagreement": review(fig5.WRONG_TRACE, variants=True),
    "wrong_alone": review(fig5.WRONG_TRACE, variants=False),
    "right_alone": review(fig5.RIGHT_TRACE, variants=False),
}


def requests():
    found = {name: executor.trace_request(program(name)) for name in CASES}
    for name in MUTATED:
        found[f"mutator.{name}"] = mutator.mutation_request(program(name))
    for name, reviewed in REVIEWS.items():
        found[f"inspector.{name}"] = inspector_feedback.inspection_request(reviewed)
    for method, name in BASELINES:
        found[f"{method}.{name}"] = baseline.question(method, program(name))
    (found["mutation.loop_else"],) = mutation.first_requests(program("loop_else"))
    (question,) = rhda.first_requests(fig5.PROGRAM)
    found["rhda_reflect.flawed"] = rhda.continued(question, FLAWED_HYPOTHESIS, "rhda_reflect")
    wrong = REVIEWS["wrong_alone"].original
    for name, step, words in [
        ("right_objection", fig5.WRONG_STEP, fig5.FEEDBACK),
        ("mistaken_objection", 2, "71 is not above 10, so the false edge is the right one."),
    ]:
        told = inspector_feedback.feedback(
            wrong, [warning(wrong.timeline, "inspector-note", words, step)]
        )
        found[f"refinement.{name}"] = executor.refinement_request(wrong.attempt, told)
    return found


if __name__ == "__main__":
    target = Path(sys.argv[1])
    target.mkdir(parents=True, exist_ok=True)
    for name, request in requests().items():
        text = "\n\n".join(f"=== {m.role} ===\n{m.content}" for m in request.messages)
        (target / f"{name}.txt").write_text(text + "\n", encoding="utf-8")

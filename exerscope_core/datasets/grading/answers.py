"""Finds out what a run's predictions are, and takes the answers out of those that are replies."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from exerscope_core.datasets.grading.inputs import call_in, function_of
from exerscope_core.datasets.grading.spellings import meaning, quoted
from exerscope_core.datasets.grading.verdicts import Comparison
from exerscope_core.datasets.records import Case, Result, Task
from exerscope_core.datasets.syntax import claim_in, same_code
from exerscope_core.errors import InputError
from exerscope_core.replies import is_prose, last_answer, last_statement, without_thinking
from exerscope_core.traces.values import parse_value

Pair = tuple[Case, Result]
_OPENING, _CLOSING = "[ANSWER]", "[/ANSWER]"
_MARKED = re.compile(r"\[/?ANSWER\]|</answer>|</think(?:ing)?>", re.I)
_LABELLED = re.compile(r"^\W*(?:final )?answer\W*:", re.I | re.M)


def with_answers(pairs: Sequence[Pair], compare: Comparison) -> list[Pair]:
    """Gives each result its `task`, and answers in place of whole replies.

    Where a file does not say what it holds, most of one model's predictions in it decide.
    """
    runs: dict[tuple[str, str, str], list[int]] = {}
    for index, (_, result) in enumerate(pairs):
        runs.setdefault((result.model, result.framework, result.file), []).append(index)
    answered: dict[int, Pair] = {}
    for indices in runs.values():
        answered.update(zip(indices, _run([pairs[i] for i in indices], compare), strict=True))
    return [answered[index] for index in range(len(pairs))]


def answer_in(case: Case, reply: str) -> str:
    """The predicted output in a whole reply, found as a study finds it. Empty if there is none."""
    is_text = case.printed or case.call is None or isinstance(parse_value(case.expected), str)
    closed = _with_both_tags(reply)
    for text in dict.fromkeys([closed, reply]):
        answer = last_answer(text, script=case.call is None)
        if answer is None or (text != reply and is_prose(answer.output or "0")):
            continue
        if answer.raises:
            return f"raises {answer.raises}"
        if answer.json_string is not None and is_text and case.call:
            return _as_string(case, answer.json_string, answer.output or "")
        return answer.output or answer.stdout or ""
    # The extractor takes no string without its quotes, which only grading may read leniently.
    statement = last_statement(closed) or ""
    return statement if is_text and ("\n" not in statement or case.call is None) else ""


def _run(pairs: list[Pair], compare: Comparison) -> list[Pair]:
    unsaid = [(case, r) for case, r in pairs if r.task is None and r.verdict is None]
    task: Task = "input" if _mostly(_is_input, unsaid) else "output"
    unjudged = [(case, r) for case, r in pairs if r.verdict is None and not r.are_replies]
    all_replies = _mostly(_may_be_reply, unjudged)

    def answered(case: Case, result: Result) -> Result:
        result = replace(result, task=result.task or task)
        if result.task == "input":
            if result.verdict is None and function_of(case) is None:
                raise InputError(
                    f"{result.file} predicts inputs, but {case.id} has no Python call."
                )
            return replace(result, predictions=tuple(map(_with_both_tags, result.predictions)))
        if result.verdict is not None and not result.are_replies:
            return result
        are_replies = [
            result.are_replies
            or (all_replies and (_may_be_reply(case, text) or "\n" in text.strip()))
            or (compare == "value" and _is_reply(case, text))
            for text in result.predictions
        ]
        if not any(are_replies):
            return result
        texts = zip(result.predictions, are_replies, strict=True)
        answers = tuple(answer_in(case, text) if is_reply else text for text, is_reply in texts)
        return replace(result, predictions=answers, are_replies=False, replies=result.predictions)

    done = [(case, answered(case, result)) for case, result in pairs]
    first = done[0][1]
    if first.format and first.verdict is None and not any(any(r.predictions) for _, r in done):
        raise InputError(
            f"{first.file} is {first.format}, but no reply in it states an answer: in [ANSWER] "
            "tags, an assertion, a JSON field `answer`, or a line such as `Answer: 3`."
        )
    return done


def _mostly(test: Callable[[Case, str], bool], pairs: Sequence[Pair]) -> bool:
    firsts = [(case, text) for case, result in pairs if (text := result.predictions[0].strip())]
    return 2 * sum(test(case, text) for case, text in firsts) > len(firsts)


def _is_input(case: Case, text: str) -> bool:
    """Whether it calls the case's function. An assertion about the case's own call is an output."""
    function = function_of(case) if "(" in text else None
    if function is None or case.expected.lstrip().startswith(f"{function}("):
        return False
    statement = text if call_in(text, function) else last_statement(_with_both_tags(text)) or ""
    call = call_in(statement, function)
    if call is None or (claim := claim_in(statement)) is None:
        return call is not None
    return not same_code(call, case.call or "") and same_code(claim[1], case.expected)


def _may_be_reply(case: Case, text: str) -> bool:
    """`Result: 5` and `{"answer": 5}` may be replies, but a program can return them too."""
    if case.printed or case.call is None:
        return bool(_MARKED.search(text))
    if text.lstrip().startswith("{") and '"answer"' in text:
        return "answer" not in case.expected
    reading = meaning(text, case.call)
    if reading is None or reading.spelling != "quotes" or claim_in(text):
        return False
    is_marked = bool(_MARKED.search(text) or _LABELLED.search(text))
    return is_marked or (
        (answer := last_answer(text)) is not None and answer.output != text.strip()
    )


def _is_reply(case: Case, text: str) -> bool:
    has_signs = "\n" in text.strip() or "answer" in text.lower() or "</think" in text
    return has_signs and is_prose(text) and _may_be_reply(case, text)


def _with_both_tags(reply: str) -> str:
    """A server drops a closing tag that is a stop sequence, and a prompt may end in the other."""
    opened, closed = reply.rfind(_OPENING), reply.rfind(_CLOSING)
    if opened > closed:
        return reply + _CLOSING
    return _OPENING + without_thinking(reply) if opened < 0 <= closed else reply


def _as_string(case: Case, exact: str, output: str) -> str:
    """In `"answer": "12"` the quotes may be JSON's or the string's, so the true type decides."""
    if case.printed:
        return exact if exact == case.expected.strip("\n") else output
    if exact == parse_value(case.expected):
        return repr(exact)
    if isinstance(parse_value(output), str):
        return output
    has_quotes = len(output) > 1 and output[0] == output[-1] in "'\""
    return quoted(output[1:-1] if has_quotes else exact)

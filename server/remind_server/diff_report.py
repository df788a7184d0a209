"""A comparison in words, as text or as Markdown."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from remind_core.examples.diff.comparison import Comparison, Difference, FunctionComparison
from remind_core.examples.diff.differences import place_of
from remind_server.lsp import markdown
from remind_server.search_wording import answer_parts, outcome_of
from remind_server.wording import counted


class Notation(NamedTuple):
    """How each kind of text is written. All that comes from the code goes through one of these."""

    code: Callable[[str], str]
    sentence: Callable[[str], str]
    strong: Callable[[str], str]
    item: str
    """What goes before each line under a heading."""


TEXT = Notation(str, str, str, "  ")
MARKDOWN = Notation(markdown.code, markdown.text, "**{}**".format, "- ")


def report(comparison: Comparison, notation: Notation) -> str:
    ordered = sorted(comparison.functions, key=lambda one: one.verdict != "differs")
    blocks = ["\n".join(about(comparison, one, notation)) for one in ordered]
    return "\n\n".join(
        [*blocks, *_not_compared(comparison, notation), summary(comparison, notation)]
    )


def about(comparison: Comparison, one: FunctionComparison, notation: Notation) -> Iterator[str]:
    """A heading with the verdict, and the lines under it."""
    code = notation.code

    def at(file: str, line: int) -> str:
        return code(f"{comparison.path(one, file)}:{line}")

    verdict = {
        "differs": "differs",
        "no-difference-found": f"no difference found in {counted(one.calls, 'call')}",
        "undecided": "undecided",
    }[one.verdict]
    place = one.difference.changed_line if one.difference else (one.file, one.line)
    yield f"{at(*place)} {code(one.function)}: {notation.strong(verdict)}"
    lines = [*_difference(one.difference, notation, at)] if one.difference else []
    if one.unreached and one.verdict == "no-difference-found":
        lines.append(f"Changed, and not reached: {', '.join(at(*p) for p in one.unreached)}")
    lines += map(notation.sentence, filter(None, [one.reason, *one.notes]))
    yield from (notation.item + line for line in lines)


def _difference(
    difference: Difference, notation: Notation, at: Callable[[str, int], str]
) -> Iterator[str]:
    code, sides = notation.code, {"before": difference.before, "after ": difference.after}
    yield code(difference.call)
    for name, side in sides.items():
        parts = answer_parts(side.execution)
        yield f"{name} {', '.join(f'{verb} {code(text)}' for verb, text in parts)}"
    if conditions := difference.conditions:
        yield f"This holds if {' and '.join(code(one.text) for one in conditions)}."
    if parting := difference.parting:
        yield "The paths part here:"
        for (name, side), index in zip(sides.items(), (parting.before, parting.after), strict=True):
            if index is None:
                yield f"{name} has ended"
                continue
            event = side.execution.events[index]
            did = f" ({code(outcome)})" if (outcome := outcome_of(event)) else ""
            yield f"{name} {at(*place_of(event, side))} {code(side.code_at(index))}{did}"


def _not_compared(comparison: Comparison, notation: Notation) -> Iterator[str]:
    def name(one: tuple[str, str]) -> str:
        return f"{notation.code(one[1])} in {notation.code(one[0])}"

    lists = {
        "New, with nothing to compare": map(name, comparison.added),
        "Removed": map(name, comparison.removed),
        "Renamed or moved": (f"{name(old)} to {name(new)}" for old, new in comparison.renamed),
    }
    return (f"{title}: {text}." for title, names in lists.items() if (text := ", ".join(names)))


def summary(comparison: Comparison, notation: Notation) -> str:
    base, total = notation.code(comparison.base), len(comparison.functions)
    if not total:
        return (
            "Nothing was compared."
            if comparison.cancelled
            else f"No edit since {base} touches a function that both versions have."
        )
    counts = Counter(one.verdict for one in comparison.functions)
    words = {
        "differs": "differs" if counts["differs"] == 1 else "differ",
        "no-difference-found": "with no difference found",
        "undecided": "undecided",
    }
    parts = (f"{count} {words[verdict]}" for verdict, count in sorted(counts.items()))
    return f"{counted(total, 'function')} touched since {base}: {', '.join(parts)}."

"""Searches for a call on which two versions of one function differ."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from exerscope_core.evaluation.evaluator import evaluate
from exerscope_core.syntax.unparsing import unparse
from remind_core.examples.diff.comparison import Difference, FunctionComparison
from remind_core.examples.diff.differences import (
    Aspect,
    Renamings,
    aspects,
    cause_of,
    changed_differently,
    parting_of,
)
from remind_core.examples.diff.edits import FileLine
from remind_core.examples.diff.touched import Touched
from remind_core.examples.inputs.shapes import Value, composed, wrapped
from remind_core.examples.search.answers import Evaluated
from remind_core.examples.search.budget import SearchOptions
from remind_core.examples.search.searching import Attempt, Search
from remind_core.examples.search.subject import Version, known_calls, prepare

_PATIENCE = 800
"""For each second of the limit: the calls in a row with nothing new after which a search ends."""
_LEAST_CALLS = 100
"""A difference in an exception waits for this many, in case two results differ too."""
_MOST_REFUTED = 8
_OF_A_CALL_THAT_DOES_NOT_FIT = ("TypeError", "AttributeError", "NameError", "ImportError")
_PLAIN_OBJECT = re.compile(r"<[\w.<>]+ object>")


class FunctionSearch:
    """Its methods raise `InputError` or `LoadingError` if a version does not load."""

    def __init__(
        self,
        touched: Touched,
        renamed: dict[str, str],
        calls: Iterable[str],
        not_copied: Collection[Path],
        options: SearchOptions,
    ) -> None:
        self._touched, self._options, self._not_copied = touched, options, not_copied
        old, new = touched.old_code, touched.new_code
        seeds = [
            *known_calls(old, touched.old, calls, options),
            *known_calls(new, touched.new, (), options),
        ]
        self._subject = prepare(
            old,
            touched.old,
            [*{unparse(seed): seed for seed in seeds}.values()],
            options,
            edited=touched.edit.nodes,
            positional=frozenset(renamed),
        )
        self._old = self._subject.version
        self._new = Version(new, touched.new, self._subject.names, options)
        self._renamings = Renamings(str(old.root), str(new.root), renamed)
        self._search = Search(self._subject, [self._old, self._new], options)
        self._refuted = Counter[object]()
        """By their paths: the leads that evaluation did not bear out."""
        self._doubt: str | None = None
        self._endless: str | None = None

    def run(self, result: FunctionComparison, progress: Callable[[int], None]) -> None:
        search, leads = self._search, list[Attempt]()
        for attempts in search.rounds():
            attempts += search.attempt(self._with_attributes_shown(attempts))
            progress(len(search.tried))
            leads += filter(self._aspects, attempts)
            if len(search.tried) >= _LEAST_CALLS or any(_raising(one) == 0 for one in leads):
                result.difference, leads = self._first_confirmed(leads), []
            is_stale = search.calls_since_news > _PATIENCE * self._options.seconds
            if result.difference or is_stale or self._refuted.total() >= _MOST_REFUTED:
                break
        result.difference = result.difference or self._first_confirmed(leads)
        if not (result.difference or self._options.cancel.is_set()):
            result.difference = self._check_unfinished(result)
        self._conclude(result)

    def _is_valid(self, attempt: Attempt) -> bool:
        """Whether the call fits both versions, and has got into the function."""
        old, new = attempt.probes
        entered = self._old.is_entered(old), self._new.is_entered(new)
        fits = (
            e or p.raises not in _OF_A_CALL_THAT_DOES_NOT_FIT
            for e, p in zip(entered, attempt.probes, strict=True)
        )
        return any(entered) and all(fits) and not self._subject.is_misfit(old)

    def _aspects(self, attempt: Attempt) -> list[Aspect]:
        found = aspects(attempt.probes[0], attempt.probes[1], self._renamings)
        return found if found and self._is_valid(attempt) else []

    def _with_attributes_shown(self, attempts: list[Attempt]) -> list[Value]:
        """`vars(call)` for each call whose result is an object that shows nothing of itself."""
        return [
            composed(wrapped("vars(", one.call.shape), [one.call])
            for one in attempts
            if all(_PLAIN_OBJECT.fullmatch(probe.output or "") for probe in one.probes)
        ]

    def _first_confirmed(self, leads: list[Attempt]) -> Difference | None:
        seeds = self._subject.seeds
        for lead in sorted(leads, key=lambda a: (_raising(a), a.call not in seeds, a.call.size)):
            path = frozenset(lead.probes[0].passed), frozenset(lead.probes[1].passed)
            if self._refuted[path] >= 3 or self._refuted.total() >= _MOST_REFUTED:
                continue

            def keeps(other: Attempt, lead: Attempt = lead) -> bool:
                return _raising(other) <= _raising(lead) and bool(self._aspects(other))

            shrunk = self._search.shrunk(lead, keeps)
            for call in dict.fromkeys([shrunk.call.text, lead.call.text]):
                if difference := self._difference(*self._evaluated(call)):
                    return difference
            self._refuted[path] += 1
        return None

    def _evaluated(self, call: str, *, is_slow: bool = False) -> tuple[Evaluated, Evaluated]:
        limits = self._options.limits(may_be_endless=is_slow)
        with self._search.budget.paused():
            before, after = (
                Evaluated(program, evaluate(program, limits=limits, any_order=True))
                for program in (self._old.program(call), self._new.program(call))
            )
        return before, after

    def _difference(self, before: Evaluated, after: Evaluated) -> Difference | None:
        old, new, touched = before.execution, after.execution, self._touched
        found = aspects(old, new, self._renamings)
        if "effects" in found and (old.effects_vary or new.effects_vary):
            found.remove("effects")
        varying = {*map(self._renamings.variable, old.varying_arguments), *new.varying_arguments}
        if changed_differently(old.mutated, new.mutated, self._renamings) <= varying:
            found = [aspect for aspect in found if aspect != "arguments"]
        for name in new.files_read:
            if touched.new_code.root / name in self._not_copied:
                self._doubt = (
                    f"{after.call} reads {name}, which is too large to copy for the old version."
                )
                return None
        if not found:
            if reason := old.reason or new.reason:
                self._doubt = f"The answers to {after.call} cannot be compared. {reason.message}"
            return None
        parting = parting_of(before, after, touched.edit)
        own = FileLine(after.program.entry.name, touched.new.node.lineno)
        return Difference(
            before, after, found, parting, cause_of(after, parting, touched.edit) or own
        )

    def _check_unfinished(self, result: FunctionComparison) -> Difference | None:
        """Evaluates the simplest call that took long, which may be slow or endless."""

        def unfinished(attempt: Attempt) -> list[bool]:
            return [probe.status == "limit" for probe in attempt.probes]

        slow = [one for one in self._search.tried.values() if any(unfinished(one))]
        if not slow:
            return None
        lead = min(slow, key=lambda one: (all(unfinished(one)), one.call.size))
        lead = self._search.shrunk(lead, lambda other: unfinished(other) == unfinished(lead))
        before, after = self._evaluated(lead.call.text, is_slow=True)
        stopped = [one.execution for one in (before, after) if one.execution.status == "limit"]
        if not stopped:
            return self._difference(before, after)
        limit = stopped[0].reason.message if stopped[0].reason else ""
        if stopped[1:]:
            self._endless = f"{after.call} gave no answer in either version. {limit}"
        else:
            has, lacks = ("before", "now") if stopped[0] is after.execution else ("now", "before")
            result.reason = f"{after.call} has an answer {has}, and none {lacks}. {limit}"
        return None

    def _conclude(self, result: FunctionComparison) -> None:
        attempts = [*self._search.tried.values()]
        valid = [*filter(self._is_valid, attempts)]
        compared = [one for one in valid if all(probe.decided for probe in one.probes)]
        entry = self._new.prober.program.entry.name
        passed = {FileLine(f or entry, n) for one in compared for f, n, _ in one.probes[1].passed}
        edit = self._touched.edit
        result.calls = len(compared)
        result.unreached = [p for p in edit.changed if p in edit.in_bodies and p not in passed]
        old_notes, new_notes = self._old.prober.notes, self._new.prober.notes
        result.notes += [f"Before the edit: {note}" for note in old_notes if note not in new_notes]
        result.notes += new_notes
        if result.difference:
            result.verdict, result.reason = "differs", None
            return
        if self._options.cancel.is_set():
            result.reason = "The search was cancelled."
        elif not compared:
            result.reason = result.reason or self._why_none(valid, attempts)
        elif new_notes and not old_notes:
            result.reason = "No call differs, but the edit keeps a module from loading whole."
        elif self._refuted.total() >= _MOST_REFUTED:
            result.reason = self._doubt
        result.verdict = "undecided" if result.reason else "no-difference-found"
        result.notes += [] if result.reason else filter(None, [self._doubt, self._endless])
        if not result.reason and (left := len(valid) - len(compared)):
            result.notes.append(f"{left:,} more had no answer in one version or both.")

    def _why_none(self, valid: list[Attempt], attempts: list[Attempt]) -> str:
        if self._subject.unbuildable:
            return self._subject.unbuildable
        if self._endless and all(one.probes[0].status == "limit" for one in valid):
            return self._endless
        if valid:
            stopped = next(probe for probe in valid[0].probes if not probe.decided)
            return (
                f"No call has an answer in both versions. {valid[0].call.text}: {stopped.message}"
            )
        return self._subject.why_all_fail([probe for one in attempts for probe in one.probes])


def _raising(attempt: Attempt) -> int:
    """Ranks a difference: two results say most, and running out of stack says least."""
    return sum(3 if p.raises == "RecursionError" else p.output is None for p in attempt.probes)

"""Probes calls in rounds, keeps those that did something new, and makes the next from them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from random import Random
from typing import TYPE_CHECKING, NamedTuple

from exerscope_core.evaluation.probes import Probe
from remind_core.examples.inputs.shapes import Value, is_buildable, options_of, simplest
from remind_core.examples.inputs.simplifying import simpler
from remind_core.examples.search.budget import Budget, SearchOptions
from remind_core.examples.search.comparisons import Comparisons
from remind_core.examples.search.subject import Subject, Version

if TYPE_CHECKING:
    from remind_core.examples.inputs.mutation import Mutator

_FIRST_ROUND, _LARGEST_ROUND = 24, 300
_NEW_CALLS_A_ROUND = 20
_LONGEST_CALL = 2000
_SEARCHING_SHARE = 0.85
"""The rest of the time is for shrinking."""
_SHRINKING_GRACE = 1.0
"""Shrinking goes this many seconds past the limit rather than leave a call that is hard to read."""
_VARIANTS_AT_ONCE = 40


class Attempt(NamedTuple):
    call: Value
    probes: tuple[Probe, ...]
    """One for each version."""


class Search:
    def __init__(
        self, subject: Subject, versions: Sequence[Version], options: SearchOptions
    ) -> None:
        self.budget = Budget(options, [version.prober for version in versions])
        self.tried: dict[str, Attempt] = {}
        self.calls_since_news = 0
        """How many calls have been made since one did something that no earlier one did."""
        self._subject = subject
        self._versions = versions
        self._random = Random(options.seed)
        self._comparisons = [Comparisons(version.prober.program) for version in versions]
        self._seen: set[object] = set()
        self._entering: list[Value] = []
        self._others: list[Value] = []
        self._waiting = deque(subject.seeds)
        self._waiting += map(simplest, filter(is_buildable, options_of(subject.shape)))

    @cached_property
    def _mutator(self) -> "Mutator":
        from remind_core.examples.inputs.mutation import Mutator  # Hypothesis is slow to load.

        return Mutator(self._subject.constants, self._random)

    def rounds(self) -> Iterator[list[Attempt]]:
        """Ends when the time is up or no new call can be made. Raises `LoadingError`."""
        calls, size = [*self._waiting], _FIRST_ROUND
        self._waiting.clear()
        while calls:
            yield self.attempt(calls, _SEARCHING_SHARE)
            if not self.budget.has_left(_SEARCHING_SHARE):
                return
            calls, size = self._next_calls(size), min(size * 2, _LARGEST_ROUND)

    def attempt(
        self, calls: Iterable[Value], share: float = 1.0, grace: float = 0.0
    ) -> list[Attempt]:
        """Probes the calls while the budget has that much left, and at least one."""
        wanted = {call.text: call for call in calls}
        left = [text for text in wanted if text not in self.tried]
        while left:
            columns: list[list[Probe]] = []
            for version in self._versions:
                texts = left[: len(columns[-1])] if columns else left
                columns.append(version.prober.probe(texts) if texts else [])
            for text, *probes in zip(left, *columns, strict=False):
                self._learn(Attempt(wanted[text], (*probes,)))
            left = left[len(columns[-1]) :] if self.budget.has_left(share, grace) else []
        return [self.tried[text] for text in wanted if text in self.tried]

    def shrunk(self, attempt: Attempt, keeps: Callable[[Attempt], bool]) -> Attempt:
        """The simplest call found of which `keeps` holds. A short one that a person wrote stays."""
        if attempt.call in self._subject.seeds and len(attempt.call.text) <= 80:
            return attempt
        variants = simpler(attempt.call, self._subject.shape)
        while variants and self.budget.has_left(grace=_SHRINKING_GRACE):
            some, variants = variants[:_VARIANTS_AT_ONCE], variants[_VARIANTS_AT_ONCE:]
            if better := next(filter(keeps, self.attempt(some, grace=_SHRINKING_GRACE)), None):
                attempt, variants = better, simpler(better.call, self._subject.shape)
        return attempt

    def _learn(self, attempt: Attempt) -> None:
        call, is_new = attempt.call, False
        self.tried[call.text] = attempt
        for side, probe in enumerate(attempt.probes):
            is_news, further = self._comparisons[side].observe(call, probe)
            self._waiting += further
            counts = ((step, min(count.bit_length(), 4)) for step, count in probe.passed.items())
            ending = probe.status, probe.raises, probe.raised_at, _kind_of(probe.output)
            for feature in (*counts, ending):
                is_news |= (side, feature) not in self._seen
                self._seen.add((side, feature))
            is_new |= is_news
        self.calls_since_news = 0 if is_new else self.calls_since_news + 1
        if is_new or call in self._subject.seeds:
            first = attempt.probes[0]
            is_fit = self._versions[0].is_entered(first) and not self._subject.is_misfit(first)
            is_promising = is_fit and (first.status != "limit" or not self._entering)
            (self._entering if is_promising else self._others).append(call)

    def _next_calls(self, size: int) -> list[Value]:
        shape, random, found = self._subject.shape, self._random, dict[str, Value]()

        def add(call: Value) -> None:
            if call.text not in self.tried and len(call.text) <= _LONGEST_CALL:
                found[call.text] = call

        while self._waiting and len(found) < size // 2:
            add(self._waiting.popleft())
        if is_buildable(shape):
            for call in self._mutator.sampler.several(shape, _NEW_CALLS_A_ROUND):
                add(call)
        near = [call for one in self._comparisons for _, call in one.closest.values()]
        seeds, entering = self._subject.seeds, self._entering
        pools = [entering, entering, entering[-5:], near, seeds, [*found.values()], self._others]
        pools = [pool for pool in pools if pool]
        for _ in range(size * 4 if pools else 0):
            if len(found) < size:
                add(self._mutator.changed(random.choice(random.choice(pools)), shape))
        return [*found.values()]


def _kind_of(output: str | None) -> str | None:
    """A few results stand out, such as `True` or `[]`. Of the rest only the start matters."""
    if output is None or output in ("True", "False", "None", "0", "[]", "''"):
        return output
    return "1" if output[:1].isdigit() else output[:1]

"""Searches for calls that cover a function, picks a few, shrinks them and evaluates them."""

from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from exerscope_core.errors import InputError
from exerscope_core.evaluation.evaluator import evaluate
from exerscope_core.evaluation.probes import LoadingError
from exerscope_core.program import EngineSettings
from exerscope_core.syntax.functions import find_function
from remind_core.examples.explore.exploration import Exploration
from remind_core.examples.explore.goals import Goal, covered_by, goal_at, goals_of, lines_without
from remind_core.examples.inputs.seeds import read_seeds
from remind_core.examples.inputs.written_values import read_value
from remind_core.examples.search.answers import Evaluated
from remind_core.examples.search.budget import Progress, SearchOptions
from remind_core.examples.search.searching import Attempt, Search
from remind_core.examples.search.subject import Code, KnownCalls, Subject, known_calls, prepare
from remind_core.models.protocol import ModelError

if TYPE_CHECKING:
    from remind_core.examples.explore.proposals import Ask

_PATIENCE = 1000
"""For each second of the limit: the calls in a row with nothing new after which a search ends."""
_LEAST_CALLS = 60
"""Even with all covered, this many are tried, to find the calls that raise."""
_MOST_ACCIDENTS = 3
_MOST_FAILED_LEADS = 4


class _Rank(IntEnum):
    """How good an example a call makes."""

    ANSWERS = 0
    """It returns, or ends in a `raise` of the project's."""
    FAILS = 1
    UNDECIDED = 2
    UNFINISHED = 3
    MISFIT = 4


class _Lead(NamedTuple):
    attempt: Attempt
    rank: _Rank
    goals: frozenset[Goal]


def explore(
    path: Path,
    function: str,
    *,
    reach: int | None = None,
    workspace: Path | None = None,
    buffers: Mapping[Path, str] | None = None,
    settings: EngineSettings | None = None,
    assume: Sequence[str] = (),
    calls: KnownCalls = lambda _path, _function: (),
    ask: "Ask | None" = None,
    options: SearchOptions | None = None,
) -> Exploration:
    """A few calls that cover a function's branches or, with `reach`, one that gets to that line.

    `buffers` stand in for files, and `calls` gives further ones to start from. With `ask`, a model
    proposes calls for the lines that the search missed. It blocks, and raises `InputError`.
    """
    options = options or SearchOptions()
    code = Code.read(path, workspace, buffers or {}, settings or EngineSettings(), assume)
    tree = code.project.entry.tree
    found = named = find_function(tree, function)
    wanted = goals_of(named) if reach is None else {goal_at(named, reach)}
    while found.inner:  # It can be reached only through the function around it.
        found = find_function(tree, found.qualname.rpartition(".")[0])
    result = Exploration(code.project.entry.file.name, named.qualname, goals_of(named), reach)
    options.progress(Progress(result.function, 0, 0, len(wanted)))
    try:
        seeds = known_calls(code, found, calls(code.path, found.qualname), options)
        subject = prepare(code, found, seeds, options)
        _Explorer(subject, wanted, result, options).run(ask)
    except LoadingError as error:
        result.notes.append(str(error))
    result.cancelled = options.cancel.is_set()
    return result


class _Explorer:
    def __init__(
        self, subject: Subject, wanted: set[Goal], result: Exploration, options: SearchOptions
    ) -> None:
        self._subject, self._wanted, self._result, self._options = subject, wanted, result, options
        self._search = Search(subject, [subject.version], options)
        self._leads: dict[object, _Lead] = {}
        """The simplest call for each path and ending."""
        self._answered = set[Goal]()
        self._has_met_endless = False

    def run(self, ask: "Ask | None") -> None:
        search, result = self._search, self._result
        least = _LEAST_CALLS if result.reach is None else 0
        for attempts in search.rounds():
            self._note(attempts)
            done = len(self._answered)
            self._options.progress(
                Progress(result.function, len(search.tried), done, len(self._wanted))
            )
            if done == len(self._wanted) and len(search.tried) >= least:
                break
            if search.calls_since_news > _PATIENCE * self._options.seconds:
                break
        self._cover()
        missed = lines_without(self._wanted, result.covered)
        if ask and missed and not self._options.cancel.is_set():
            self._consult(ask, missed)
            self._cover()
        if result.reach is None:
            self._add_accidents()
        result.tried = len(search.tried)
        result.notes += self._subject.version.prober.notes
        if not (result.calls or self._has_met_endless):
            result.notes.insert(0, self._why_none())

    def _lead(self, attempt: Attempt) -> _Lead:
        subject, probe = self._subject, attempt.probes[0]
        rank = _Rank.ANSWERS
        if not probe.decided:
            rank = _Rank.UNFINISHED if probe.status == "limit" else _Rank.UNDECIDED
        elif probe.raises and not subject.is_raised_on_purpose(probe):
            rank = _Rank.MISFIT if subject.is_misfit(probe) else _Rank.FAILS
        own = {(line, way) for file, line, way in probe.passed if file is None}
        return _Lead(attempt, rank, frozenset(own & self._wanted))

    def _note(self, attempts: Iterable[Attempt]) -> None:
        for lead in (lead for lead in map(self._lead, attempts) if lead.goals):
            key = lead.rank, lead.goals, lead.attempt.probes[0].raises
            if key not in self._leads or self._order(lead) < self._order(self._leads[key]):
                self._leads[key] = lead
            if lead.rank == _Rank.ANSWERS:
                self._answered |= lead.goals

    def _order(self, lead: _Lead) -> tuple[bool, tuple[int, str]]:
        """A call that a person wrote goes first."""
        return lead.attempt.call not in self._subject.seeds, lead.attempt.call.size

    def _cover(self) -> None:
        """Adds calls until no lead has anything to add, taking the better ranks first."""
        failed, endless = 0, set[Goal]()
        while failed < _MOST_FAILED_LEADS:
            missing = self._wanted - self._result.covered - endless
            worth = {key: one for key, one in self._leads.items() if self._is_worth(one, missing)}
            if not worth:
                break
            key = min(worth, key=lambda one: self._merit(worth[one], missing))
            lead = self._leads.pop(key)
            found = self._confirmed(lead, lead.goals & missing)
            adds = covered_by(found.execution) & missing
            if self._note_if_endless(found):
                failed += _MOST_FAILED_LEADS // 2
                endless |= lead.goals
            elif adds:
                self._result.calls.append(found)
            else:
                failed += 1

    def _merit(self, lead: _Lead, missing: set[Goal]) -> tuple[int, bool, int, bool, int, str]:
        """Lowest for the call that adds most. One on a new object goes before a prepared one."""
        is_made, (length, text) = self._order(lead)
        is_prepared = ":=" in lead.attempt.call.text
        return lead.rank, is_prepared, -len(lead.goals & missing), is_made, length, text

    def _is_worth(self, lead: _Lead, missing: set[Goal]) -> bool:
        if lead.rank == _Rank.UNFINISHED and self._options.cancel.is_set():
            return False
        # An argument of a wrong type makes no example, however far it gets.
        return lead.rank != _Rank.MISFIT and not lead.goals.isdisjoint(missing)

    def _confirmed(self, lead: _Lead, goals: frozenset[Goal]) -> Evaluated:
        def keeps(attempt: Attempt) -> bool:
            other = self._lead(attempt)
            is_alike = attempt.probes[0].raises == lead.attempt.probes[0].raises
            is_as_good = other.rank == lead.rank or (bool(goals) and other.rank < lead.rank)
            return is_as_good and is_alike and bool(other.goals) and goals <= other.goals

        program = self._subject.version.program(self._search.shrunk(lead.attempt, keeps).call.text)
        limits = self._options.limits(may_be_endless=lead.rank == _Rank.UNFINISHED)
        with self._search.budget.paused():
            return Evaluated(program, evaluate(program, limits=limits))

    def _add_accidents(self) -> None:
        """One call for each kind of exception that no other call shows, and one that hangs."""
        calls, leads = self._result.calls, sorted(self._leads.values(), key=self._order)
        raising = {
            lead.attempt.probes[0].raises: lead
            for lead in reversed(leads)
            if lead.rank <= _Rank.FAILS
        }
        shown = {None, *(one.execution.raises for one in calls)}
        for name in sorted(filter(None, raising.keys() - shown))[:_MOST_ACCIDENTS]:
            found = self._confirmed(raising[name], frozenset())
            calls += [found] * (found.execution.raises == name)
        unfinished = [lead for lead in leads if lead.rank == _Rank.UNFINISHED]
        if unfinished and not self._has_met_endless and self._search.budget.has_left(0.5):
            self._note_if_endless(self._confirmed(unfinished[0], frozenset()))

    def _note_if_endless(self, found: Evaluated) -> bool:
        reason = found.execution.reason if found.execution.status == "limit" else None
        self._result.notes += [f"{found.call} gave no answer. {reason.message}"] if reason else []
        self._has_met_endless |= reason is not None
        return reason is not None

    def _consult(self, ask: "Ask", lines: list[int]) -> None:
        from remind_core.examples.explore.proposals import proposed_calls

        version, name = self._subject.version, self._result.function
        try:
            # A found call could hold a constant from a file that may not be sent.
            program = version.code.program(f"[{version.function.qualname}]", for_model=True)
            texts = proposed_calls(ask, program, name, lines)
        except (ModelError, InputError) as error:
            self._result.notes.append(f"The model proposed no calls. {error}")
            return
        for node in read_seeds((text, ()) for text in texts):
            self._note(self._search.attempt([read_value(node, self._subject.shape)]))

    def _why_none(self) -> str:
        version, attempts = self._subject.version, self._search.tried.values()
        if self._options.cancel.is_set():
            return "The search was cancelled before it found a call."
        if self._subject.unbuildable:
            return self._subject.unbuildable
        probes = [attempt.probes[0] for attempt in attempts]
        entering = [probe for probe in probes if version.is_entered(probe)]
        if self._result.reach and not all(map(self._subject.is_misfit, entering)):
            return f"None of {len(probes):,} calls reaches line {self._result.reach}."
        if not self._wanted:
            return f"{self._result.function} has no statement to cover."
        return self._subject.why_all_fail(probes)

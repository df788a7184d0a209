"""Whether an aligned trace has an error, if the execution is taken as it stands."""

from remind_core.checks.align.case import Case
from remind_core.checks.align.endings import prints_otherwise
from remind_core.checks.judge.structure import Jump, Omission, graph_flaws


def has_error(case: Case) -> bool:
    if case.alignment.failure or case.reading.stray is not None or ends_wrongly(case):
        return True
    return any(isinstance(flaw, Jump) for flaw in flaws_past_the_events(case))


def ends_wrongly(case: Case) -> bool:
    """Whether the trace's answer, or the text that it prints, is provably wrong."""
    execution = case.execution
    misprints = execution.decided and prints_otherwise(case.trace.stdout, execution.stdout)
    return (case.agrees is False or misprints) and not case.is_ending_unsure


def flaws_past_the_events(case: Case) -> list[Jump | Omission]:
    """Past the execution's last event, the graph is all that there is to go by."""
    rest = case.reading.mentions[case.alignment.stop :]
    if case.alignment.failure or not rest:
        return []
    return [flaw for flaw in graph_flaws(case.reading) if flaw.step >= rest[0].step]

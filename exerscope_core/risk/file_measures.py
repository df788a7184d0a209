"""The measures of a parsed file's functions, and of the code that a call starts in."""

import ast
from dataclasses import dataclass, replace

from exerscope_core.errors import InputError
from exerscope_core.program import Program
from exerscope_core.risk.body import read_body
from exerscope_core.risk.call_graph import Linked, Names, imports_of, reached_from, with_callees
from exerscope_core.risk.features import OCCURRENCES, Measures
from exerscope_core.source import lines_of, parse
from exerscope_core.syntax.functions import Function, called_function, functions, last_name
from exerscope_core.syntax.reachability import reachable_code


@dataclass(frozen=True)
class Subject:
    """The code that a call is scored on."""

    measures: Measures
    text: str
    """Its source, with that of the functions which it reaches."""
    places: dict[str, list[int]]
    """The lines of each construct in all of that."""


class FileMeasures:
    """Reads each function once, and only when it is asked for or reached."""

    def __init__(self, text: str, name: str) -> None:
        self.tree, self._lines = parse(text, name), lines_of(text)
        self.functions = functions(self.tree)
        self._named = {function.qualname: function for function in self.functions}
        self._names = Names(self._named, imports_of(self.tree))
        self._linked: dict[ast.AST, Linked] = {}

    def alone(self, function: Function) -> Measures:
        """Without the functions that it calls."""
        return self._link(function).measures

    def subject(self, function: Function) -> Subject:
        linked = self._link(function)
        reached = reached_from(linked, lambda qualname: self._link(self._named[qualname]))
        nodes = [function.node, *(self._named[qualname].node for qualname in reached)]
        text = "\n".join(line for n in nodes for line in self._lines[n.lineno - 1 : n.end_lineno])
        places = _places([each.measures for each in (linked, *reached.values())])
        return Subject(with_callees(linked, reached), text, places)

    def module(self) -> Subject:
        measures = self._names.link("", read_body(self.tree, self._lines)).measures
        return Subject(measures, "\n".join(self._lines), _places([measures]))

    def called_by(self, call: str) -> Function | None:
        """Where the call's object is unknown, as in `model.fit(x)`, a unique name is enough."""
        found = called_function(self.tree, call)
        if found and found.name != "__init__":
            return found
        try:
            nodes = [*ast.walk(parse(f"({call}\n)"))]
        except InputError:
            return None
        for name in (last_name(node.func) for node in nodes if isinstance(node, ast.Call)):
            if len(namesakes := [f for f in self._named.values() if f.name == name]) == 1:
                return namesakes[0]
        return found

    def _link(self, function: Function) -> Linked:
        if function.node not in self._linked:
            body = read_body(function.node, self._lines)
            self._linked[function.node] = self._names.link(function.qualname, body)
        return self._linked[function.node]


def subject_of(program: Program) -> Subject:
    """The function that the call names. Failing that, all that it can reach of the entry file."""
    entry = program.entry
    file = FileMeasures(entry.whole or entry.text, entry.name)
    function = file.called_by(program.call) if program.call else None
    return file.subject(function) if function else whole_subject(program)


def whole_subject(program: Program) -> Subject:
    """All that a call can reach of the entry file, as one piece."""
    text = program.entry.text
    parse(text, program.entry.name)
    code = text if program.call is None else reachable_code(text, program.call)
    return replace(FileMeasures(code, program.entry.name).module(), text=text)


def _places(measured: list[Measures]) -> dict[str, list[int]]:
    found = {n: {at for m in measured for at in m.lines.get(n, ())} for n in OCCURRENCES}
    return {name: sorted(lines) for name, lines in found.items() if lines}

"""Puts placeholders for a program's credentials into what a model is sent, and takes them out.

Checks and evaluation see the real text alone, so a model that echoes a placeholder is right.
"""

import ast
import re
from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import replace
from functools import lru_cache

from exerscope_core.program import Program, SourceFile
from exerscope_core.source import lines_of, normalize, parse, span_of, text_of
from exerscope_core.syntax.newer.nodes import Interpolation, StringWithFields, set_field
from exerscope_core.syntax.spans import Span
from exerscope_core.syntax.strings import comments_in
from exerscope_core.syntax.unparsing import unparse
from exerscope_core.traces.trace import Trace

_PLACEHOLDER = re.compile(r"<credential-(\d{1,6})>")


class Mask:
    def __init__(self, credentials: tuple[str, ...]) -> None:
        self._credentials = credentials
        self._placeholders = {
            spelling: f"<credential-{number}>"
            for number, credential in enumerate(credentials, 1)
            for spelling in _spellings(credential)
        }
        longest_first = sorted(self._placeholders, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(_pattern, longest_first)) or "(?!)")

    def hide(self, text: str) -> str:
        return self._pattern.sub(lambda found: self._placeholders[found[0]], text)

    def hide_in_code(self, code: str) -> str:
        """Changes literals and comments alone. The code still parses, on the same lines."""
        lines = lines_of(code)
        for literal in self._literals_to_hide(parse(code)):
            span = span_of(literal, lines)
            written = lines[span.start_line - 1][span.start_column : span.end_column]
            values = map(text_of, ast.walk(literal))
            secrets = [found[0] for value in values for found in self._pattern.finditer(value)]
            is_plain = "\\" not in written and all(one in written for one in secrets)
            if is_plain and span.end_line == span.start_line:
                hidden = self.hide(written)
            else:  # It has escapes of its own, or stands on several lines or in several pieces.
                breaks = "\n" * (span.end_line - span.start_line)
                hidden = (
                    f"({self._rewritten(literal)}{breaks})" if breaks else self._rewritten(literal)
                )
            _overwrite(lines, span, hidden)
        for number, column, comment in comments_in("\n".join(lines)):
            lines[number - 1] = lines[number - 1][:column] + self.hide(comment)
        return "\n".join(lines)

    def _literals_to_hide(self, tree: ast.Module) -> list[ast.Constant | StringWithFields]:
        """The outermost literals that hold a credential, from the last to the first."""
        found: list[ast.Constant | StringWithFields] = []
        pending: list[ast.AST] = [tree]
        for node in pending:
            if not isinstance(node, ast.Constant | StringWithFields):
                pending += ast.iter_child_nodes(node)
            elif any(self.hide(text) != text for text in map(text_of, ast.walk(node))):
                found.append(node)
        return sorted(found, key=lambda node: (node.lineno, node.col_offset), reverse=True)

    def _rewritten(self, literal: ast.Constant | StringWithFields) -> str:
        if isinstance(literal, StringWithFields):
            literal = deepcopy(literal)
            for node in ast.walk(literal):
                if isinstance(node, Interpolation):  # Its own text may spell a credential anyhow.
                    set_field(node, "str", None)
            return self.hide(unparse(literal))
        hidden = self.hide(text_of(literal))
        return repr(hidden.encode("latin-1") if isinstance(literal.value, bytes) else hidden)

    def restore(self, text: str) -> str:
        """Puts the credentials back into printed text."""
        return self._restored(text, str)

    def restore_in_code(self, code: str) -> str:
        """For code or a `repr`, where a placeholder stands between quotes of either kind."""
        return self._restored(code, _escaped)

    def _restored(self, text: str, spell: Callable[[str], str]) -> str:
        real = {str(number): one for number, one in enumerate(self._credentials, 1)}
        return _PLACEHOLDER.sub(lambda m: spell(real[m[1]]) if m[1] in real else m[0], text)

    def hide_in_trace(self, trace: Trace) -> Trace:
        return _changed(trace, self.hide, self.hide) if self._credentials else trace

    def restore_in_trace(self, trace: Trace) -> Trace:
        return _changed(trace, self.restore_in_code, self.restore) if self._credentials else trace


def mask_of(program: Program) -> Mask:
    return _mask(program.credentials)


def masked(program: Program) -> Program:
    """The program as a model sees it: each file's text is the part that may be sent."""
    mask = mask_of(program)

    def hidden(code: str) -> str:
        return mask.hide_in_code(normalize(code)) if program.credentials else code

    def as_shown(file: SourceFile) -> SourceFile:
        return SourceFile(file.name, file.module, hidden(file.for_model))

    env = program.settings.env
    return replace(
        program,
        entry=as_shown(program.entry),
        others=tuple(map(as_shown, program.others)),
        call=program.call and hidden(program.call),
        stdin=mask.hide(program.stdin),
        assume={hidden(name): hidden(value) for name, value in program.assume.items()},
        standing=frozenset(map(hidden, program.standing)),
        settings=replace(
            program.settings,
            setup=tuple(map(hidden, program.settings.setup)),
            env=env and {name: mask.hide(value) for name, value in env.items()},
        ),
    )


_mask = lru_cache(maxsize=8)(Mask)


def _spellings(credential: str) -> Iterable[str]:
    """As it is printed, as `repr` shows it between either kind of quotes, and as restored."""
    bare = [repr(f"'\"{credential}")[4:-1], ascii(f"'\"{credential}")[4:-1]]
    return {credential, _escaped(credential), *bare, *(one.replace("\\'", "'") for one in bare)}


def _escaped(credential: str) -> str:
    return credential.encode("unicode_escape").decode().replace("'", "\\'").replace('"', '\\"')


def _pattern(spelling: str) -> str:
    """A short word counts only where it is not part of a longer one."""
    is_a_word = spelling.isalpha() and len(spelling) < 8
    return rf"\b{spelling}\b" if is_a_word else re.escape(spelling)


def _overwrite(lines: list[str], span: Span, text: str) -> None:
    first, last = span.start_line - 1, span.end_line - 1
    before, after = lines[first][: span.start_column], lines[last][span.end_column :]
    lines[first : last + 1] = lines_of(before + text + after)


def _changed(trace: Trace, value: Callable[[str], str], printed: Callable[[str], str]) -> Trace:
    steps = [
        step.model_copy(update={"set": {value(k): value(v) for k, v in step.set.items()}})
        for step in trace.steps
    ]
    output, stdout = trace.output and value(trace.output), trace.stdout and printed(trace.stdout)
    return trace.model_copy(update={"steps": steps, "output": output, "stdout": stdout})

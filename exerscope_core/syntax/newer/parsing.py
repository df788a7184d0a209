"""Gives the tree that Python 3.14 would, by way of an older Python's parser.

Each newer construct is overwritten with older code that takes the same lines and columns. The
parser reads that, so every other node and every other error is Python's own. The expressions
inside a construct are then parsed one by one, and its node is put in the place of the stand-in.
"""

import ast
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

from exerscope_core.syntax.newer import nodes
from exerscope_core.syntax.newer.headers import Header, headers_in, split, trimmed
from exerscope_core.syntax.newer.nodes import new_node, set_field
from exerscope_core.syntax.newer.places import Places, ends_of, put_between
from exerscope_core.syntax.strings import Field, Token, kind_of, scan, skeleton

Parser = Callable[[str], Any]
"""`ast.parse` for a module, or for one expression."""

_ESCAPE = re.compile(r"\\(?:N\{[^{}]*\}|\w+|[^{}])|\{\{|\}\}")
_RAW_ESCAPE = re.compile(r"\{\{|\}\}")
_BEFORE_DEF = re.compile(r"\basync(?:[ \t\f]|\\\n)+\Z")
_PARAMETERS = {"": nodes.TypeVariable, "*": nodes.TypeVarTuple, "**": nodes.ParamSpec}
_NEED_PARENTHESES = (ast.Yield, ast.YieldFrom, ast.NamedExpr, ast.Starred)


class NewerCode:
    """Text with `\\n` line ends. `parse_expression` is the older parser for one expression."""

    def __init__(self, text: str, parse_expression: Parser) -> None:
        self._text = text
        self._parse_expression = parse_expression
        self._places = Places(text)
        self._tokens = list(scan(text))
        self._code = skeleton(text, self._tokens)
        self._headers = list(headers_in(self._code))
        self._with_fields = [token for token in self._tokens if token.has_fields]

    def may_be_newer(self) -> bool:
        """If not, the older parser's error stands, and the text need not be parsed again."""
        try:
            for token in self._with_fields:
                self._parse_expression(self._text[token.start : token.end])
        except SyntaxError:
            return True
        return bool(self._headers)

    def parse(self, parser: Parser) -> Any:
        """Raises `SyntaxError`."""
        broken = next((token for token in self._with_fields if token.error), None)
        try:
            tree = parser(self._overwritten())
        except SyntaxError as error:
            if not broken or (error.lineno or 0) < self._places.position(broken.start)[0]:
                raise
        if broken and broken.error:
            raise self._error(str(broken.error), broken.error.offset)
        return self._restored(tree) if self._headers or self._with_fields else tree

    def _overwritten(self) -> str:
        pieces, end = [], 0
        for span, opening, closing in sorted(self._stand_ins(), key=lambda one: one[0].start):
            if span.start >= end:  # Otherwise it is inside the one before.
                inside = self._text[span.start : span.stop].encode().split(b"\n")
                blank = "\\\n".join(" " * len(line) for line in inside)
                blank = opening + blank[len(opening) : len(blank) - len(closing)] + closing
                pieces += [self._text[end : span.start], blank]
                end = span.stop
        return "".join([*pieces, self._text[end:]])

    def _stand_ins(self) -> Iterator[tuple[range, str, str]]:
        """What to blank, and what the blank then starts and ends with."""
        for token in self._with_fields:
            quote = token.quote[0]
            yield range(token.start, token.end), f"r{quote}", quote
        for header in self._headers:
            if header.kind == "except":
                yield header.items, "[", "]"
            else:  # An alias becomes an assignment to `type`.
                first = header.name if header.kind == "alias" else header.items
                yield range(first.start, header.items.stop), "", ""

    def _restored(self, tree: ast.AST) -> ast.AST:
        headers = {self._places.position(self._start_of(one)): one for one in self._headers}
        with_fields = (self._places.position(token.start) for token in self._with_fields)
        lines = sorted(line for line, _ in (*headers, *with_fields))
        root = ast.Expression(tree)  # type: ignore[arg-type]
        pending: list[ast.AST] = [root]
        found: list[tuple[ast.AST, Header]] = []

        def restore(node: Any) -> Any:
            if hasattr(node, "lineno"):
                first = min(one.lineno for one in [node, *getattr(node, "decorator_list", ())])
                if bisect_left(lines, first) == bisect_right(lines, node.end_lineno):
                    return node
                if isinstance(node, ast.Constant):
                    return self._string(node)
                if isinstance(node, ast.stmt | ast.ExceptHandler) and ends_of(node)[0] in headers:
                    header = headers.pop(ends_of(node)[0])
                    node = self._alias(node, header) if header.kind == "alias" else node
                    found.append((node, header))
            if isinstance(node, ast.AST):
                pending.append(node)
            return node

        for parent in pending:
            for name, value in ast.iter_fields(parent):
                is_list = isinstance(value, list)
                setattr(parent, name, [*map(restore, value)] if is_list else restore(value))
        for header in headers.values():
            raise self._error("invalid syntax", header.start)
        for node, header in found:
            if header.kind == "except":
                set_field(node, "type", self._exception_types(header.items))
            elif header.items:
                set_field(node, "type_params", self._type_parameters(header.items))
        return root.body

    def _start_of(self, header: Header) -> int:
        before = _BEFORE_DEF.search(self._code, max(header.start - 200, 0), header.start)
        return before.start() if before else header.start

    def _alias(self, node: ast.AST, header: Header) -> ast.AST:
        match node:
            case ast.Assign([ast.Name()], value):
                start = self._code.index("=", header.items.stop) + 1
                written = range(start, self._places.span(node).stop)
                if len(split(self._code, written, ",")) == 1:
                    self._refuse_bare(value, written)
                    name = ast.Name(self._name(header.name), ast.Store())
                    name = self._places.put(name, header.name)
                    alias = new_node(nodes.TypeAlias, name=name, type_params=[], value=value)
                    return ast.copy_location(alias, node)
        raise self._error("invalid syntax", header.start)

    def _exception_types(self, span: range) -> ast.expr:
        types = self._expression(span, self._code)
        if not isinstance(types, ast.Tuple):
            raise self._error("invalid syntax", span.start)
        for one, written in zip(types.elts, split(self._code, span, ","), strict=False):
            self._refuse_bare(one, written)
        return types

    def _type_parameters(self, brackets: range) -> list[ast.AST]:
        spans = [trimmed(self._code, one) for one in split(self._code, brackets[1:-1], ",")]
        if not (spans := spans if spans[-1] else spans[:-1]):
            raise self._error("Type parameter list cannot be empty", brackets.start)
        return [self._type_parameter(span) for span in spans]

    def _type_parameter(self, span: range) -> ast.AST:
        """`T: bound = default`, `*Ts = default` or `**P = default`."""
        stars = max(one for one in _PARAMETERS if self._code.startswith(one, span.start))
        declared, *defaults = split(self._code, span[len(stars) :], "=")
        name, *bounds = split(self._code, declared, ":")
        if len(defaults) > 1 or len(bounds) > (0 if stars else 1):
            raise self._error("invalid syntax", span.start)
        parameter = new_node(_PARAMETERS[stars], name=self._name(name))
        if not stars:
            set_field(parameter, "bound", None)
        for field, spans in (("bound", bounds), ("default_value", defaults)):
            for written in spans:
                value = self._expression(written, self._code)
                if not (stars == "*" and isinstance(value, ast.Starred)):
                    self._refuse_bare(value, written)
                set_field(parameter, field, value)
        return self._places.put(parameter, span)

    def _name(self, span: range) -> str:
        node = self._expression(span, self._code)
        if not isinstance(node, ast.Name) or "(" in self._code[span.start : span.stop]:
            raise self._error("invalid syntax", span.start)
        return node.id

    def _refuse_bare(self, node: ast.expr, span: range) -> None:
        """Parentheses may hold more than the grammar's `expression`, which is wanted here."""
        start = trimmed(self._code, span).start
        if isinstance(node, _NEED_PARENTHESES) and self._places.span(node).start == start:
            raise self._error("invalid syntax", start)

    def _expression(self, span: range, code: str, offset: int = 0) -> ast.expr:
        """Parses a part of the text. `code` is the skeleton of the text from `offset` on."""
        inside = trimmed(code, range(span.start - offset, span.stop - offset))
        if not inside:
            raise self._error("expected an expression", span.start)
        span = range(inside.start + offset, inside.stop + offset)
        is_tuple = len(split(code, inside, ",")) > 1
        is_starred = code[inside.start] == "*" and not is_tuple
        text = f"({self._text[span.start : span.stop]}{',' * is_starred})"
        node = self._parsed(text, span.start)
        node = node.elts[0] if is_starred else node
        line, column = self._places.position(span.start)
        if isinstance(node, ast.GeneratorExp) and node.col_offset == 0 and node.lineno == 1:
            raise self._error("Generator expression must be parenthesized", span.start)
        for part in ast.walk(node):
            for row, place in (("lineno", "col_offset"), ("end_lineno", "end_col_offset")):
                if row in (known := vars(part)):
                    known[place] += column - 1 if known[row] == 1 else 0
                    known[row] += line - 1
        result: ast.expr = self._places.put(node, span) if is_tuple else node
        return result

    def _parsed(self, text: str, start: int) -> Any:
        """Parses an expression, whose errors are placed as if it began at `start`."""
        try:
            if '"' in text or "'" in text:
                return NewerCode(text, self._parse_expression).parse(self._parse_expression)
            return self._parse_expression(text)
        except SyntaxError as error:
            error.lineno = (error.lineno or 1) + self._places.position(start)[0] - 1
            raise

    def _string(self, node: ast.Constant) -> ast.expr:
        """The node for the adjacent strings that a constant was made of."""
        span = self._places.span(node)
        first, last = (
            bisect_left(self._tokens, at, key=lambda token: token.start)
            for at in (span.start, span.stop)
        )
        tokens = [token for token in self._tokens[first:last] if not token.is_comment]
        if not any(token.has_fields for token in tokens):
            return node
        kinds = {"t" in token.prefix for token in tokens}
        if len(kinds) > 1:
            message = "cannot mix t-string literals with string or bytes literals"
            raise self._error(message, span.start)
        values: list[ast.expr] = []
        for token in tokens:
            if token.parts is None:
                written = range(token.start, token.end)
                plain = self._parsed(self._text[token.start : token.end], token.start)
                values.append(self._places.put(plain, written))
            else:
                values += self._values(token, token.parts, is_template="t" in token.prefix)
        kind = nodes.TemplateStr if kinds.pop() else ast.JoinedStr
        return self._places.put(new_node(kind, values=_merged(values)), span)

    def _values(
        self, token: Token, parts: list[range | Field], *, is_template: bool
    ) -> Iterator[ast.expr]:
        for part in parts:
            if isinstance(part, Field):
                yield from self._field(token, part, is_template=is_template)
            elif text := self._unescaped(part, is_raw="r" in token.prefix):
                yield self._places.put(ast.Constant(text), part)

    def _unescaped(self, span: range, *, is_raw: bool) -> str:
        def meaning(found: re.Match[str]) -> str:
            if found[0][0] != "\\":
                return found[0][0]
            return str(self._parsed(f'"{found[0]}"', span.start + found.start()).value)

        return (_RAW_ESCAPE if is_raw else _ESCAPE).sub(meaning, self._text[span.start : span.stop])

    def _field(self, token: Token, field: Field, *, is_template: bool) -> Iterator[ast.expr]:
        """A field's node, after the text that `{x=}` shows."""
        start = field.start + 1
        inner = [one._replace(start=one.start - start, end=one.end - start) for one in field.inner]
        code = skeleton(self._text[start : field.colon], inner)
        after_equals = code[field.equals - start + 1 : field.bang - start].strip()
        conversion = code[field.bang - start :].rstrip()
        if after_equals or conversion not in ("", "!r", "!s", "!a"):
            problem = "expecting '!', or ':', or '}'" if after_equals else "invalid conversion"
            raise self._error(f"{kind_of(token)}: {problem}", field.equals)
        value = self._expression(range(start, field.equals), code, start)
        is_shown, has_spec = field.equals < field.bang, bool(field.spec)
        if is_shown:
            shown = self._without_comments(range(start, field.bang), field.inner)
            yield self._places.put(ast.Constant(shown), range(start, field.bang))
        spec = None
        if has_spec:
            values = _merged([*self._values(token, field.spec, is_template=False)])
            spec = self._places.put(ast.JoinedStr(values), range(field.colon, field.end - 1))
        conversion = conversion or ("!r" if is_shown and not has_spec else "")
        fields = {"value": value, "conversion": ord(conversion[1]) if conversion else -1}
        node: ast.expr
        if is_template:
            written = self._without_comments(range(start, field.equals), field.inner)
            node = new_node(nodes.Interpolation, **fields, str=written, format_spec=spec)
        else:
            node = new_node(ast.FormattedValue, **fields, format_spec=spec)
        yield self._places.put(node, range(field.start, field.end))

    def _without_comments(self, span: range, tokens: list[Token]) -> str:
        comments = [one for one in tokens if one.is_comment and one.start in span]
        starts = [span.start, *(one.end for one in comments)]
        stops = [*(one.start for one in comments), span.stop]
        return "".join(self._text[a:b] for a, b in zip(starts, stops, strict=True))

    def _error(self, message: str, offset: int) -> SyntaxError:
        error = SyntaxError(message)
        error.lineno = self._places.position(offset)[0]
        return error


def _merged(values: list[ast.expr]) -> list[ast.expr]:
    """With one constant for each run of them, unless that is empty."""
    merged: list[ast.expr] = []
    for is_constant, group in groupby(values, lambda value: isinstance(value, ast.Constant)):
        run: list[Any] = list(group)
        if not is_constant:
            merged += run
        elif text := "".join(one.value for one in run):
            constant = ast.Constant(text, run[0].kind)
            merged.append(put_between(constant, ends_of(run[0])[0], ends_of(run[-1])[1]))
    return merged

"""Finds the literals that look like credentials, by the rules of the scanner detect-secrets.

The scanner reads lines. Here its rules are applied to the syntax tree, so that an annotation, a
line break or a default value does not hide a literal from the name that it is given.
"""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from detect_secrets.filters import heuristic
from detect_secrets.plugins.artifactory import ArtifactoryDetector
from detect_secrets.plugins.aws import AWSKeyDetector
from detect_secrets.plugins.azure_storage_key import AzureStorageKeyDetector
from detect_secrets.plugins.basic_auth import BasicAuthDetector
from detect_secrets.plugins.discord import DiscordBotTokenDetector
from detect_secrets.plugins.github_token import GitHubTokenDetector
from detect_secrets.plugins.high_entropy_strings import (
    Base64HighEntropyString,
    HexHighEntropyString,
)
from detect_secrets.plugins.jwt import JwtTokenDetector
from detect_secrets.plugins.keyword import DENYLIST
from detect_secrets.plugins.mailchimp import MailchimpDetector
from detect_secrets.plugins.npm import NpmDetector
from detect_secrets.plugins.private_key import PrivateKeyDetector
from detect_secrets.plugins.sendgrid import SendGridDetector
from detect_secrets.plugins.slack import SlackDetector
from detect_secrets.plugins.square_oauth import SquareOAuthDetector
from detect_secrets.plugins.stripe import StripeDetector
from detect_secrets.plugins.twilio import TwilioKeyDetector

from exerscope_core.errors import InputError
from exerscope_core.program import Program
from exerscope_core.source import normalize, parse, text_of
from exerscope_core.syntax.functions import last_name
from exerscope_core.syntax.strings import comments_in

SHORTEST = 4
"""A shorter text is no secret, and would be found all over a program."""

# The scanner's other detectors match a variable's name with its value, which the keywords cover.
_FORMATS = [
    rule
    for detector in (
        ArtifactoryDetector,
        AWSKeyDetector,
        AzureStorageKeyDetector,
        BasicAuthDetector,
        DiscordBotTokenDetector,
        GitHubTokenDetector,
        JwtTokenDetector,
        MailchimpDetector,
        NpmDetector,
        SendGridDetector,
        SlackDetector,
        SquareOAuthDetector,
        StripeDetector,
        TwilioKeyDetector,
    )
    for rule in detector().denylist
]
_RANDOMNESS = [
    (re.compile(r"[\w+/=-]{20,}", re.ASCII), Base64HighEntropyString()),
    (re.compile(r"\b[0-9a-fA-F]{20,}\b"), HexHighEntropyString()),
]
_PRIVATE_KEY = re.compile(rf"{PrivateKeyDetector.begin_key}\s*(.+?)\s*(?:-+END|$)", re.DOTALL)
_KEYWORD = re.compile(rf"(?i:(?:{'|'.join(DENYLIST)})(?:[_-]?key)?s?)(?![a-z]|(?<=[A-Z])[A-Z])")
_SETTING = re.compile(
    rf"""({_KEYWORD.pattern}\w{{0,40}})(?:["']?\]? ?[:=] ?(["'])(.+?)\2|=([^\s&;,"'(){{}}%]+))"""
)
_DESCRIBES_ONE = re.compile(
    r"(?i)(algorithm|audience|class|field|format|hash|hasher|header|mode|name|scheme|type)s?$"
)
"""The end of a name such as `TOKEN_HEADER`, whose value says something about a secret."""
_WORDS = re.compile(r"(?:(?<![^/_-])[A-Z]?[a-z]{3,}(?![^/_-]).*?){3}")
"""A path or a long name has many different letters too."""
_LOOK_UP = ("get", "getenv", "setdefault")
_REST_OF_A_TOKEN = re.compile(r"[\w-]*")


def with_credentials(program: Program) -> Program:
    """The program with a list of the credentials in all that a model is told of it."""
    found = [one for file in program.files for one in credentials_in_code(file.for_model)]
    given = (f"({expression}\n) == ({value}\n)" for expression, value in program.assume.items())
    for code in [*program.settings.setup, program.call or "", *given]:
        found += credentials_in_code(normalize(code))
    for name, value in (program.settings.env or {}).items():
        found += _in_literal(value, name)
    found += credentials_in_text(program.stdin)
    if not (credentials := tuple(dict.fromkeys(found))):
        return program
    note = (
        "Text that looks like a credential is replaced in what a model is sent, as "
        "<credential-1>, and the model is told no evaluated value."
    )
    return replace(program, credentials=credentials, notes=(*program.notes, note))


@lru_cache(maxsize=1024)
def credentials_in_code(code: str) -> tuple[str, ...]:
    """Those in the literals and comments of Python code. Other text is scanned as text."""
    with suppress(InputError):
        nodes = list(ast.walk(parse(code)))
        found = [one for node in nodes for one in _in_literal(text_of(node), "")]
        for name, value in (pair for node in nodes for pair in _named_values(node)):
            found += [text for text in _texts(value) if _is_named_a_secret(text, name)]
        comments = [comment for _, _, comment in comments_in(code)]
        found += credentials_in_text("\n".join(comments))
        return tuple(dict.fromkeys(found))
    return tuple(credentials_in_text(code))


def credentials_in_text(text: str) -> list[str]:
    found = [body for _, body in _PRIVATE_KEY.findall(text)]
    for match in (match for rule in _FORMATS for match in rule.finditer(text)):
        # A rule's last group is the secret, or only how it begins.
        start, end = match.span(match.lastindex or 0)
        rest = _REST_OF_A_TOKEN.match(text, end)
        found.append(text[start : rest.end() if rest else end].strip("\"' \n=:"))
    for pattern, detector in _RANDOMNESS:
        found += [
            word
            for word in pattern.findall(text)
            if detector.calculate_shannon_entropy(word) > detector.entropy_limit
            and not (heuristic.is_sequential_string(word[:16]) or _WORDS.search(word[:200]))
        ]
    for name, _, quoted, bare in _SETTING.findall(text):
        found += [quoted or bare] if _is_named_a_secret(quoted or bare, name) else []
    return [one for one in found if len(one) >= SHORTEST and not heuristic.is_templated_secret(one)]


def _in_literal(text: str, name: str) -> list[str]:
    if len(text) < SHORTEST:
        return []
    return [text] if _is_named_a_secret(text, name) else credentials_in_text(text)


def _is_named_a_secret(text: str, name: str) -> bool:
    """Whether a value is a secret by its name, and no label, message, path or lexer's token."""
    keywords = list(_KEYWORD.finditer(name))
    if not keywords or len(text) < SHORTEST or text.casefold() in name.casefold():
        return False
    if heuristic.is_templated_secret(text) or not any(map(str.isalnum, text)):
        return False
    if all(one[0].lower().startswith("token") for one in keywords) and _is_a_word(text):
        return False
    speaks_of_one = bool(_KEYWORD.search(text)) and not any(map(str.isdigit, text))
    if keywords[-1].end() == len(name):
        return not (speaks_of_one and " " in text)
    is_a_path = "/" in text or (text.count(".") > 1 and text.replace(".", "").isidentifier())
    return not (speaks_of_one or " " in text or is_a_path or _DESCRIBES_ONE.search(name))


def _is_a_word(text: str) -> bool:
    return len(text) <= 10 and text.replace("_", "").isalpha()


def _named_values(node: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    """The values that a node gives a name to, or compares with something named."""
    match node:
        case ast.Assign(targets=targets, value=value):
            for target in targets:
                if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
                    yield from zip(map(_name, target.elts), value.elts, strict=False)
                yield _name(target), value
        case ast.AnnAssign(value=ast.expr() as value) | ast.NamedExpr(value=value):
            yield _name(node.target), value
        case ast.keyword(arg=str(name), value=value):
            yield name, value
        case ast.Dict():
            yield from ((_name(k), v) for k, v in zip(node.keys, node.values, strict=True) if k)
        case ast.Compare(left=left, ops=[ast.Eq() | ast.NotEq()], comparators=[right]):
            yield from ((_name(left), right), (_name(right), left))
        case ast.Call(func=function, args=[ast.Constant(value=str(key)), value]):
            if key.isupper() or last_name(function) in _LOOK_UP:
                yield key, value  # As in `os.getenv("SECRET_KEY", "a default")`.
        case ast.arguments():
            positional = [one.arg for one in (*node.posonlyargs, *node.args)]
            yield from zip(reversed(positional), reversed(node.defaults), strict=False)
            keywords = zip(node.kwonlyargs, node.kw_defaults, strict=True)
            yield from ((one.arg, default) for one, default in keywords if default)


def _name(node: ast.expr) -> str:
    match node:
        case ast.Subscript(slice=key) | ast.Call(args=[ast.Constant() as key, *_]):
            return text_of(key)
        case ast.Call(func=function):
            return last_name(function)
    return text_of(node) or last_name(node)


def _texts(value: ast.expr) -> Iterator[str]:
    """The literals that may be the value, or a part of it."""
    pending = [value]
    for node in pending:
        match node:
            case ast.BoolOp(values=parts) | ast.List(elts=parts):
                pending += parts
            case ast.IfExp(body=one, orelse=other) | ast.BinOp(left=one, op=ast.Add(), right=other):
                pending += [one, other]
            case ast.Call(func=ast.Attribute(value=ast.Constant() as text, attr="encode")):
                pending.append(text)
            case ast.Call(func=function, args=arguments, keywords=keywords):
                pending += [one.value for one in keywords if one.arg == "default"]
                is_wrapper = last_name(function).startswith("Secret")
                is_lookup = last_name(function) in _LOOK_UP
                pending += arguments if is_wrapper else arguments[1:] if is_lookup else []
            case ast.Constant():
                yield text_of(node)

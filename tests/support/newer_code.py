"""Random code in the syntax of Python 3.14, and trees as data that any Python can compare.

Run as a script, it reads a JSON list of texts and writes what that Python's parser makes of them.
"""

import ast
import json
import subprocess
import sys
import warnings

_TEXTS = [*"a é😀#:!=%", "{{", "}}", r"\n", r"\\", r"\x41", r"\N{EM DASH}", r"\d", "\\\n"]
_SIMPLE = ["x", "é", "1", "a.b", "a != b", "a >= b", "'#'", '"}"', r"'\n'", "'''a\nb'''", "b'a'"]
_AROUND = [
    *("({})", "[{}, 1]", "g({}, k=1)", "d[{}]", "d[1:{}]", "({}, )", " {{1: {}}}", "-{}"),
    *("{} + 1", "{} if a else b", "(lambda a, *b, c=1: {})", "(y := {})", "({} for i in z)"),
]
_SLIPS = [*"()[]{}'\":,=!*#\\\n", "", "", "", " as e", "f", "t", "lambda "]


def _expression(random, depth):
    choice = random.random()
    if depth <= 0 or choice < 0.35:
        return random.choice(_SIMPLE)
    if choice < 0.65:
        return random.choice(_AROUND).format(_expression(random, depth - 1))
    return _strings(random, depth - 1)


def _strings(random, depth):
    prefixes = random.choice([["f", "f", "rf", "F", "fR", "", "u"], ["t", "t", "rt", "T"]])
    pieces = [_string(random, random.choice(prefixes), depth) for _ in range(random.randint(1, 2))]
    return random.choice([" ", " \\\n  "]).join(pieces)


def _string(random, prefix, depth):
    quote = random.choice(["'", '"', "'''", '"""'])
    texts = [*_TEXTS, f"\\{quote[0]}", *["\n"] * (len(quote) == 3)]
    parts = [
        _field(random, depth) if prefix.strip("u") and random.random() < 0.5 else text
        for text in random.choices(texts, k=random.randint(0, 3))
    ]
    return f"{prefix}{quote}{''.join(parts)}{quote}"


def _field(random, depth):
    def gap():
        return random.choice(["", "", "", "", " ", "\n", " # it's {é\n "])

    code = random.choice(["{}"] * 6 + ["{}, 2", "*({}),", "yield {}"])
    code = code.format(_expression(random, depth))
    shown = random.choice(["", "", "", f"={gap()}"])
    conversion = random.choice(["", "", f"!{random.choice('rsa')}{gap()}"])
    spec = random.choice(["", "", "", ":", ":>3", ":=#x", ":{w}", ":.{a!r:{b}}f", ":é{d['k']}"])
    return f"{{{gap()}{code}{gap()}{shown}{conversion}{spec}}}"


def _type_parameters(random):
    forms = ["T", "É", "T: {}", "T: (int, {})", "T = {}", "T:int={}", "*Ts", "* Ts = *d[{}]", "**P"]
    forms += ["**P = [{}]", "T: lambda a, *b, c=1: {}"]
    chosen = random.choices(forms, k=random.randint(1, 3))
    separator = random.choice([", ", ",", ",  # ]\n    "])
    written = separator.join(form.format(_expression(random, 1)) for form in chosen)
    return f"[{written}{random.choice(['', '', separator])}]"


def random_code(random):
    forms = [
        "x = {e}",
        "print({s}, 'é', {s})",
        "@d({s})\ndef f{p}(a: T = {e}) -> T:\n    {s}",
        "async def f {p} (): return {e}",
        "class C{p}:\n    def m{p}(self): type A = {e}; b = 1",
        "class C{p}(B, k={e}): pass",
        "type A{p} = {e}",
        "if type in [1]: type É = {e}\ntype = type(x)",
        "try:\n    pass\nexcept A, {e}:\n    pass\nexcept (B), C,: {s}\nexcept (D, E) as e: pass",
        "try: pass\nexcept* A, \\\n  B: pass",
    ]
    return "".join(
        form.format(e=_expression(random, 2), s=_strings(random, 2), p=_type_parameters(random))
        + "\n"
        for form in random.choices(forms, k=random.randint(1, 2))
    )


def with_a_slip(random, code):
    """With one character put in, changed or left out."""
    at = random.randrange(len(code))
    return code[:at] + random.choice(_SLIPS) + code[at + random.randint(0, 1) :]


def as_data(node, *, places=True):
    if isinstance(node, list):
        return [as_data(one, places=places) for one in node]
    if not isinstance(node, ast.AST):
        return ascii(node)
    names = [*node._fields, *node._attributes] if places else set(node._fields) - {"kind"}
    values = {name: getattr(node, name, None) for name in names}
    return {
        "class": type(node).__name__.replace("TypeVariable", "TypeVar"),
        **{k: as_data(v, places=places) for k, v in values.items() if v not in (None, [])},
    }


def parsed_on(python, texts):
    """What `parsed_by` gives for each text with that interpreter's own parser."""
    given = json.dumps(texts)
    return json.loads(subprocess.check_output([python, "-I", __file__], input=given, text=True))


def parsed_by(parser, text):
    """The tree as data, or the line of the syntax error."""
    try:
        return as_data(parser(text))
    except SyntaxError as error:
        return error.lineno


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    json.dump([parsed_by(ast.parse, text) for text in json.load(sys.stdin)], sys.stdout)

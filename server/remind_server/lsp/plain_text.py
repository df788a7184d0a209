"""A sentence for a message, which editors show without Markdown."""

import re

_STRING = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_STRING_OR_CODE = re.compile(rf"""(?<!\w)b?(?:{_STRING})|`((?:{_STRING}|[^`'"\n])+|[^`\n]+)`""")


def plain_text(sentence: str) -> str:
    """Drops the backticks around code. Those in a Python string are part of its value, and stay."""
    return _STRING_OR_CODE.sub(lambda found: found[1] or found[0], sentence)

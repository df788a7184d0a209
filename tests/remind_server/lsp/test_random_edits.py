"""Whatever is typed, a value that the server shows is the one that Python gives for that text."""

import asyncio
import random
import re
import sys
import types
from contextlib import suppress
from unittest.mock import patch

import pytest

pytestmark = pytest.mark.asyncio(loop_scope="module")

FILES = {
    "rates.py": [
        ["STEPS = [2]"],
        ["def scaled(x):", "    return x * STEPS[-1] + 1"],
        ["def spare():", "    pass"],
    ],
    "main.py": [
        ["from rates import STEPS, scaled, spare"],
        ["BASE = 10"],
        ["def prepare():", "    pass"],
        ["def idle():", "    pass"],
        [
            "class Box:",
            "    def size(self):",
            "        return 3",
            "    def other(self):",
            "        return 4",
        ],
        ["if BASE:", "    pass"],
        ["def f(x):", "    y = scaled(x) + BASE + Box().size() + 1", "    return y"],
        ["def g():", '    y = len("""a', 'b""") + STEPS[0] + 1', "    return y"],
        ["prepare()"],
        ["spare()"],
    ],
}
CALLS = ("f(2)", "g()")
BROKEN = " + ("
STATEMENTS = [
    "pass",
    "STEPS.append(5)",
    "STEPS.insert(0, 7)",
    "pass",
    "pass",
    "spare()",
    "BASE = 4",
]


def edit_somewhere(blocks, rng):
    block = rng.choice(blocks)
    at = rng.randrange(len(block))
    if rng.random() < 0.4:  # In code that the calls may not have used, which is the hard case.
        bodies = [(b, n) for b in blocks for n, one in enumerate(b) if one[4:] in STATEMENTS]
        block, at = rng.choice(bodies or [(block, at)])
    line = block[at]
    code, indent = line.partition("  #")[0], line[: len(line) - len(line.lstrip())]
    kind = rng.random()
    if BROKEN in "".join(map("".join, blocks)) and kind < 0.5:
        for each in blocks:
            each[:] = [one.replace(BROKEN, "") for one in each]
    elif code.strip() in STATEMENTS and indent and kind < 0.8:
        block[at] = indent + rng.choice(STATEMENTS)
    elif kind < 0.5:
        block[at] = re.sub(r"(?<= )\d+", lambda _: str(rng.randrange(1, 99)), line)
    elif kind < 0.65:
        block[at] = f"{code}  # {rng.random()}"
    elif kind < 0.75:
        block.insert(at, rng.choice(["", f"{indent}# A note."]))
    elif kind < 0.85:
        block[at] = line.replace("size()", "other()") if "size()" in line else code + BROKEN
    elif len(blocks) > len(FILES["rates.py"]):
        blocks.append([rng.choice([f"BASE = {rng.randrange(99)}", "idle()"])])


def text_of(blocks):
    return "".join(f"{line}\n" for block in blocks for line in block)


def truth(files):
    """Python's value for each call. A statement that fails is left out, as the server leaves it."""
    with patch.dict(sys.modules):
        for name, blocks in files.items():
            module = sys.modules[name[:-3]] = types.ModuleType(name[:-3])
            for block in blocks:
                for statement in _statements(block):
                    with suppress(Exception):
                        exec(statement, vars(module))
        values = {}
        for call in CALLS:
            with suppress(Exception):
                values[call] = str(eval(call, vars(module)))
        return values


def _statements(block):
    text = "\n".join(block) + "\n"
    if found := re.search(r"^from rates import (.*)", text, re.MULTILINE):
        return [f"from rates import {name}" for name in re.findall(r"\w+", found[1].split("#")[0])]
    if "class Box" in text:
        methods = re.split(r"(?m)^(?=    def )", text)[1:]
        return [text.partition("    def ")[0] + "".join(m for m in methods if BROKEN not in m)]
    return [text]


def send(ide, uri, old, new):
    def shared(a, b):
        return next(
            (n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b))
        )

    start = shared(old, new)
    end = shared(old[start:][::-1], new[start:][::-1])

    def position(offset):
        return old.count("\n", 0, offset), offset - old.rfind("\n", 0, offset) - 1

    ide.edit(uri, position(start), new[start : len(new) - end], position(len(old) - end))


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.exhaustive)])
async def test_no_value_is_shown_that_belongs_to_other_text(ide, seed):
    rng = random.Random(seed)
    ide.configure(liveResults=True, liveDelay=0, riskLens=False)
    files = {name: [list(block) for block in blocks] for name, blocks in FILES.items()}
    uris = {name: ide.open(text_of(blocks), name) for name, blocks in files.items()}
    main, seen = uris["main.py"], set()
    for call in CALLS:
        await ide.predict(main, call)

    async def check():
        right = truth(files)
        for _, title in await ide.titles(main):
            if found := re.match(r"(\w\(\d?\)) → (\d+)", title):
                assert found[2] == right.get(found[1]), "".join(map(text_of, files.values()))
                seen.add(found.groups())
        hinted = {h.label[4:] for h in await ide.hints(main) if h.label.startswith("y = ")}
        assert hinted <= set(right.values())

    for _ in range(70):
        name = rng.choice(["main.py", "main.py", "rates.py"])
        old = text_of(files[name])
        edit_somewhere(files[name], rng)
        send(ide, uris[name], old, text_of(files[name]))
        for _ in range(rng.choice([0, 1, 1, 2])):
            await check()
            await asyncio.sleep(rng.choice([0, 0.01, 0.04]))
        if rng.random() < 0.3 and not any(BROKEN in text_of(each) for each in files.values()):
            for call, value in truth(files).items():
                await ide.lens(main, f"{call} → {value} ")
            await check()
    assert len(seen) > 4
    assert ide.messages == []

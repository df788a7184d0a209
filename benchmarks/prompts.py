"""The size of the first prompt for calls into applications, beside that of another checkout.

Run `python -m benchmarks.prompts APPLICATIONS [--against CHECKOUT] [--write FOLDER]`.
`APPLICATIONS` holds one workspace for each project of the data's `applications/projects.json`,
under the project's name. Nothing is run, and nothing is sent.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
from pathlib import Path

from exerscope_core.context import load_program
from exerscope_core.program import EngineSettings
from remind_core.predict import preview
from tests.support.shared import data

# Version 0.1.0 knows of no set-up, so it is shown the call's other names as one short import.
IN_VERSION_0_1 = """
import ast, json, sys
from pathlib import Path
from exerscope_core.context import load_program
from exerscope_core.syntax.names import PREDEFINED, bindings, free_names
from remind_core.predict import preview

for row in json.load(sys.stdin):
    root = Path(sys.argv[1], row["project"])
    file = root / row["file"]
    text = file.read_text("utf-8")
    known = {name for name, _ in bindings(ast.parse(text).body)} | PREDEFINED
    if missing := [name for name in free_names(ast.parse(row["call"])) if name not in known]:
        text += f"\\nfrom given import {', '.join(missing)}\\n"
    program = load_program(file, row["call"], text=text, workspace=root, for_model=True)
    print(len(preview(program).encode()))
"""


def rows():
    """Each call, with all the code that is set up before it."""
    projects = json.loads(data("applications/projects.json").read_text("utf-8"))
    lines = data("applications/calls.jsonl").read_text("utf-8").splitlines()
    return [
        {**row, "setup": tuple(filter(None, [projects[row["project"]]["setup"], row["setup"]]))}
        for row in map(json.loads, lines)
    ]


def program_of(row, applications):
    root = applications / row["project"]
    settings = EngineSettings(setup=row["setup"])
    return load_program(
        root / row["file"], row["call"], workspace=root, for_model=True, settings=settings
    )


def sizes_in(checkout, applications):
    printed = subprocess.check_output(
        [sys.executable, "-c", IN_VERSION_0_1, applications],
        input=json.dumps(rows()),
        text=True,
        cwd=checkout,
        env={**os.environ, "PYTHONPATH": str(checkout)},
    )
    return [int(size) for size in printed.split()]


def ninetieth(sizes):
    return sorted(sizes)[math.ceil(0.9 * len(sizes)) - 1]


def report(name, sizes):
    print(
        f"{name}: {len(sizes)} prompts, median {statistics.median(sizes):,.0f} bytes, "
        f"90th percentile {ninetieth(sizes):,}, largest {max(sizes):,}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("applications", type=Path)
    parser.add_argument("--against", type=Path, help="a checkout of version 0.1.0")
    parser.add_argument("--write", type=Path, help="a folder for the prompts, one a file")
    arguments = parser.parse_args()
    applications = arguments.applications.resolve()
    prompts = {row["id"]: preview(program_of(row, applications)).encode() for row in rows()}
    sizes = [len(prompt) for prompt in prompts.values()]
    report("This checkout", sizes)
    if arguments.write:
        arguments.write.mkdir(parents=True, exist_ok=True)
        for name, prompt in prompts.items():
            (arguments.write / f"{name}.txt").write_bytes(prompt)
    if arguments.against:
        earlier = sizes_in(arguments.against.resolve(), applications)
        report("The other checkout", earlier)
        print(f"Ratio of the 90th percentiles: {ninetieth(sizes) / ninetieth(earlier):.2f}")


if __name__ == "__main__":
    main()

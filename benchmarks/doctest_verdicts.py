"""Compares the verdicts of `--doctests` with the real doctest's, on whole docstrings.

Run `python -m benchmarks.doctest_verdicts [PACKAGE...] [--every N] [--engine NAME]`, with the
`bench` extra. It takes every top-level function and class that has examples, and really runs
those, in a scratch folder.
"""

import argparse
import ast
import asyncio
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.doctests import PACKAGES, files
from exerscope_core.context import load_program
from exerscope_core.program import EngineSettings
from exerscope_core.source import parse, read_source
from exerscope_core.syntax.calls.examples import all_examples
from remind_core.examples.doctests.predicting import predict_doctests

REAL_DOCTEST = """
import doctest, importlib, json, sys

class Runner(doctest.DocTestRunner):
    def report_success(self, *_):
        verdicts.append(True)
    def report_failure(self, *_):
        verdicts.append(False)
    report_unexpected_exception = report_failure

verdicts, names = [], vars(importlib.import_module(sys.argv[1]))
Runner().run(doctest.DocTestParser().get_doctest(sys.stdin.read(), names, "", None, None))
print(json.dumps(verdicts))
"""


def docstrings(package, project):
    for workspace, path in files(package, project):
        text = read_source(path)
        definitions = ast.FunctionDef | ast.ClassDef
        by_name = {node.name: node for node in parse(text).body if isinstance(node, definitions)}
        yield from ((workspace, path, text, n) for n in by_name.values() if all_examples(text, n))


def verdicts(workspace, path, text, node, settings):
    """For each example: it, our verdict and the real one."""

    def load(call, text):
        return load_program(path, call, text=text, workspace=workspace, settings=settings)

    with tempfile.TemporaryDirectory() as folder:
        ran = subprocess.run(
            [sys.executable, "-c", REAL_DOCTEST, load("None", text).entry.module],
            input=ast.get_docstring(node, clean=False),
            cwd=folder,
            capture_output=True,
            encoding="utf-8",
            check=True,
        )
    real = json.loads(ran.stdout.splitlines()[-1])
    ours = {
        result.example: result for result in asyncio.run(predict_doctests(text, node.name, load))
    }
    for example, passes in zip(all_examples(text, node), real, strict=True):
        yield example, ours.get(example), passes


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("packages", nargs="*", default=PACKAGES)
    parser.add_argument("--every", type=int, default=1, help="take only every Nth docstring")
    parser.add_argument("--engine", choices=("auto", "native", "wasm"), default="auto")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as project:
        chosen = [one for name in arguments.packages for one in docstrings(name, Path(project))]
        measure(chosen[:: arguments.every], EngineSettings(arguments.engine))


def measure(chosen, settings):
    counts = Counter()
    for workspace, path, text, node in chosen:
        counts["docstrings"] += 1
        for example, result, passes in verdicts(workspace, path, text, node, settings):
            agrees = result.agrees if result else True
            outcome = "unknown" if agrees is None else "same" if agrees == passes else "other"
            counts.update(["examples", outcome, *["failing in doctest"] * (not passes)])
            if outcome != "same":
                said = result and (result.remark or result.prediction.reason)
                said = said or (result and result.prediction.in_words())
                print(f"{outcome}: {path.name}:{example.line}: {said!s:.200}", flush=True)
    print(dict(counts))


if __name__ == "__main__":
    main()

"""Records one call into an application with `sys.settrace`, in that application's interpreter.

It shares no code with the product. The job is a line of JSON on standard input, and the result is
one on standard output.
"""

import ast
import asyncio
import importlib
import inspect
import json
import os
import sys
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader

sys.path.insert(0, sys.argv[1])
from raw_recorder import MAX_TEXT, Bend, Recorder, TooLong, shown, variables

del sys.path[0]


class ApplicationRecorder(Recorder):
    """Follows all the files of the package. Each value is a `repr`, and the same as plain data."""

    def __init__(self, job):
        super().__init__({})
        self.root, self.entry = job["root"] + os.sep, job["file"]
        self.package = job["module"].partition(".")[0]
        self.frames = {}
        self.has_values = job.get("values", True)

    def is_own(self, frame):
        return frame.f_code.co_filename.startswith(self.root + self.package)

    def follows(self, frame):
        is_loading = any(f.f_code.co_name == "<module>" for f in self.own_frames(frame))
        return self.is_own(frame) and not is_loading

    def own_frames(self, frame):
        while frame:
            if self.is_own(frame):
                yield frame
            frame = frame.f_back

    def step(self, frame):
        file = frame.f_code.co_filename.removeprefix(self.root)
        return {
            **({} if file == self.entry else {"file": file}),
            "line": frame.f_lineno,
            "frame": self.frames.setdefault(frame, len(self.frames)),
            "depth": len(list(self.own_frames(frame.f_back))),
            "inner": frame.f_code.co_name.startswith("<"),
        }

    def variables(self, frame):
        if not self.has_values:
            return {}
        own = (self.package, "__setup__")
        found = variables(frame, lambda module: str(module).partition(".")[0] in own)
        texts = {name: (shown(value), shown(plain(value))) for name, value in found.items()}
        return {name: pair for name, pair in texts.items() if 0 < len(pair[0] or "") <= MAX_TEXT}


def plain(value):
    """As a model tends to write it: an array as a list, and a text of any class as a `str`."""
    kind = type(value)
    if issubclass(kind, str):
        return str.__str__(value)
    if kind.__name__ == "DataFrame":
        return {name: column.tolist() for name, column in value.items()}
    if kind.__module__.partition(".")[0] in ("numpy", "pandas") and hasattr(kind, "tolist"):
        return value.tolist()
    return value


def bend_entry(job, bend):
    """Has the entry file compiled with its decision bent, whoever imports it first."""
    path, get_code = os.path.join(job["root"], job["file"]), SourceFileLoader.get_code

    def bent_code(loader, name):
        if loader.path != path:
            return get_code(loader, name)
        tree = ast.parse(loader.get_data(path))
        bend.rewrite(tree)
        vars(sys.modules[name]).update(__bend_test__=bend.test, __bend_iter__=bend.iter)
        return compile(tree, path, "exec")

    SourceFileLoader.get_code = bent_code


def outcome(code, names, recorder):
    sys.settrace(recorder)
    try:
        value = eval(code, names)
        value = asyncio.run(value) if inspect.iscoroutine(value) else value
        value = list(value) if isinstance(value, Iterator) else value
    except (Exception, SystemExit) as error:
        return {"raises": type(error).__name__}
    finally:
        sys.settrace(None)
    return {"output": shown(value), "plain_output": shown(plain(value))}


def record(job):
    sys.path.insert(0, job["root"])
    recorder = ApplicationRecorder(job)
    bend = job.get("bend") and Bend(recorder, **job["bend"])
    if bend:
        bend.left = -1  # Its visits are counted from the start of the call.
        bend_entry(job, bend)
    names = {"__name__": "__setup__"}
    for code in job["setup"]:
        exec(code, names)
    names |= vars(importlib.import_module(job["module"]))
    if bend:
        bend.left = job["bend"]["visit"]
    ending = outcome(compile(job["call"], "<call>", "eval"), names, recorder)
    return {"trace": {"steps": recorder.steps, **ending}, "bent": bend.step if bend else None}


def main():
    job = json.loads(sys.stdin.readline())
    with os.fdopen(os.dup(1), "w") as results:
        os.dup2(2, 1)
        try:
            result = record(job)
        except TooLong:
            result = {"left_out": "it has too many steps"}
        print(json.dumps(result), file=results, flush=True)


if __name__ == "__main__":
    main()

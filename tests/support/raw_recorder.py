"""Records raw `sys.settrace` line events. It shares no code with the product's tracer.

Run as a script in a scratch folder: jobs come as JSON lines on standard input, and each result goes
to the file named by the first argument. A job may bend one decision, to make a faulty trace whose
later steps are consistent with the fault.
"""

import ast
import io
import json
import sys
import types

FILE = "<program>"
MAX_STEPS = 20_000
MAX_TEXT = 2_000
REFUSED = ("socket.", "subprocess.", "os.system", "os.exec", "os.posix_spawn", "os.fork")


class TooLong(BaseException):
    pass


class Recorder:
    """A step's values are those that differ when its frame next reports a line, or returns."""

    def __init__(self, always):
        self.steps = []
        self.always = always
        self.pending = {}

    def __call__(self, frame, event, argument):
        if not self.follows(frame):
            return None
        if event != "exception":
            step, before = self.pending.pop(frame, (None, {}))
            now = self.variables(frame)
            if step is not None:
                kept = self.always.get(str(step["line"]))
                step["set"] = {k: v for k, v in now.items() if before.get(k) != v or k == kept}
            if event == "line":
                if len(self.steps) >= MAX_STEPS:
                    raise TooLong
                self.steps.append(self.step(frame))
            if event != "return":
                self.pending[frame] = (self.steps[-1] if event == "line" else None, now)
        return self

    def follows(self, frame):
        return frame.f_code.co_filename == FILE

    def step(self, frame):
        return {"line": frame.f_lineno}

    def variables(self, frame):
        found = variables(frame, lambda module: module == "__main__")
        texts = {name: shown(value) for name, value in found.items()}
        return {name: text for name, text in texts.items() if text and len(text) <= MAX_TEXT}


def variables(frame, is_own):
    """With the attributes of each object whose class is from a module that `is_own`."""
    found = {}
    for name, value in list(frame.f_locals.items()):
        if name.startswith("__") or callable(value) or isinstance(value, types.ModuleType):
            continue
        found[name] = value
        if is_own(type(value).__module__):
            for key, part in getattr(value, "__dict__", {}).items():
                found[f"{name}.{key}"] = part
    return found


def shown(value):
    try:
        return repr(value)
    except Exception:
        return None


class Bend:
    """Flips a condition, or gives a `for` an item more or fewer, the `visit`-th time around."""

    def __init__(self, recorder, line, visit, how):
        self.recorder, self.line, self.left, self.how = recorder, line, visit, how
        self.step = None

    def rewrite(self, tree):
        for node in ast.walk(tree):
            if isinstance(node, ast.If | ast.While | ast.For) and node.lineno == self.line:
                field = "iter" if isinstance(node, ast.For) else "test"
                old = getattr(node, field)
                name = ast.copy_location(ast.Name(f"__bend_{field}__", ast.Load()), old)
                setattr(node, field, ast.copy_location(ast.Call(name, [old], []), old))
                return

    def is_due(self):
        self.left -= 1
        return self.left == -1

    def note(self):
        self.step = len(self.recorder.steps) - 1

    def test(self, value):
        if not self.is_due():
            return value
        self.note()
        return not value

    def iter(self, items):
        return self.miscounted(items) if self.is_due() else items

    def miscounted(self, items):
        last = []
        for item in items:
            if self.how == "fewer" and not last:
                self.note()
            else:
                yield item
            last = [item]
        if self.how == "more" and last:
            self.note()
            yield last[0]


def record(job):
    recorder = Recorder(job.get("always", {}))
    tree = ast.parse(job["code"])
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    bend = job.get("bend") and Bend(recorder, **job["bend"])
    if bend:
        bend.rewrite(tree)
        vars(module).update(__bend_test__=bend.test, __bend_iter__=bend.iter)
    answers = iter(job.get("answers", ()))
    sys.modules["missing_module"] = types.SimpleNamespace(
        fetch=lambda: ast.literal_eval(next(answers))
    )
    sys.stdin = io.TextIOWrapper(io.BytesIO(job.get("stdin", "").encode()))
    printed = sys.stdout = io.StringIO()
    trace, call = {"steps": recorder.steps}, job["call"]
    try:
        sys.settrace(recorder if call is None or job.get("setup") else None)
        exec(compile(tree, FILE, "exec"), vars(module))
    except SystemExit:
        pass
    except Exception as error:
        if call is not None or isinstance(error, ImportError):
            return {"left_out": f"its module raises {type(error).__name__}"}
        trace["raises"] = type(error).__name__
    finally:
        sys.settrace(None)
    if call is None:
        trace["stdout"] = printed.getvalue()
    else:
        trace.update(outcome(call, vars(module), recorder))
    if len(recorder.steps) >= MAX_STEPS:
        raise TooLong
    return {"trace": trace, "bent": bend.step if bend else None}


def outcome(call, namespace, recorder):
    code = compile(call, "<call>", "eval")
    sys.settrace(recorder)
    try:
        value = eval(code, namespace)
    except (Exception, SystemExit) as error:
        return {"raises": type(error).__name__}
    finally:
        sys.settrace(None)
    return {"output": shown(value)}


def refuse_outside(event, arguments):
    if event.startswith(REFUSED) and event != "socket.__new__":
        raise PermissionError(f"{event} is not allowed while a trace is recorded")


def main():
    jobs = [json.loads(line) for line in sys.stdin]
    own = sys.modules["__main__"]
    sys.addaudithook(refuse_outside)
    with open(sys.argv[1], "w") as results:
        for job in jobs:
            try:
                result = record(job)
            except TooLong:
                result = {"left_out": f"more than {MAX_STEPS:,} steps"}
            print(json.dumps(result), file=results, flush=True)
    sys.modules["__main__"] = own


if __name__ == "__main__":
    main()

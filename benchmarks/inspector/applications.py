"""True traces of calls into real applications, as they are and with one seeded fault.

    python -m benchmarks.inspector.applications ROWS INSTALLED [--env] [--only TEXT] [--show]

The folders are those of `benchmarks.applications`. Only closed rows are used. They are recorded
confined all the same, because a flipped branch may lead where the real call does not go.
"""

import argparse
import subprocess
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from random import Random

from benchmarks.applications import read_rows
from benchmarks.inspector.recordings import kept_results
from benchmarks.inspector.scoring import Tally, first_errors
from exerscope_core.context.slices.widening import with_traced_code
from exerscope_core.runs.confined import ConfinedProcess, Stopped
from exerscope_core.traces.execution import Execution
from exerscope_core.traces.trace_format import read_trace
from tests.support import faults
from tests.support.raw_traces import RECORDER
from tests.support.styles import styled

_SCRIPT = Path(__file__).resolve().with_name("application_recorder.py")
_RAW = "as CPython reports it"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    parser.add_argument("installed", type=Path)
    parser.add_argument("--env", action="store_true", help="give an empty environment")
    parser.add_argument("--only", default="", help="rows whose file or call has this text")
    parser.add_argument("--show", action="store_true", help="print each false error and each miss")
    options = parser.parse_args()
    true, faulty = Tally("True traces, by style"), Tally("One seeded fault")
    checked, steps, shares = Counter(), Counter(), Counter()
    for row in read_rows(options.rows, options.installed.resolve()):
        if not (row.is_closed and options.only in row.file + row.call):
            continue
        case = _Case(row, with_env=options.env)
        if case.trace is None:
            print("LEFT OUT, as the recorded run is not the real one:", case.name)
            continue
        for style, trace in case.styles().items():
            errors, verdict = case.check(trace)
            listed = sum("skip" not in step for step in trace["steps"])
            for name in (style, "total"):
                true.add(name, errors)
                checked[name] += verdict.checked_steps
                steps[name] += listed
                shares[name] += verdict.checked_steps / listed if listed else 1
            if options.show and any(errors):
                print(
                    "FALSE ERROR",
                    case.name,
                    style,
                    *(e and (e.file, e.line, e.message) for e in errors),
                )
            if options.show and style == _RAW and verdict.checked_steps < listed:
                print(
                    "CHECKED",
                    verdict.checked_steps,
                    "of",
                    listed,
                    case.name,
                    verdict.execution.reason,
                )
        for fault in case.faults():
            errors, _ = case.check(fault.trace)
            for name in (fault.kind, "total"):
                faulty.add(name, errors, fault.line)
            if options.show and not errors[0]:
                print("MISS", case.name, fault.kind, fault.line, flush=True)
    true.print()
    print(f"\n{'Steps checked':34}{'steps':>7}{'of all':>10}{'mean share':>12}")
    for name, count in sorted(steps.items()):
        mean = shares[name] / true.rows[name]["traces"]
        print(f"{name:34}{count:>7}{checked[name] / count:>10.1%}{mean:>12.1%}")
    faulty.print()


class _Case:
    def __init__(self, row, *, with_env):
        self.name = f"{row.file} {row.call[:60]}"
        self.program = row.program(with_env=with_env)
        self._root = row.root
        self._checked = {}
        self._job = {
            "python": row.python,
            "root": str(row.root),
            "file": row.file,
            "module": self.program.entry.module,
            "code": (row.root / row.file).read_text("utf-8"),
            "setup": row.setup,
            "call": row.call,
        }
        self._recorded = _recorded(self._job).get("trace")
        ending = {key: (self._recorded or {}).get(key) for key in ("output", "raises")}
        is_real = self._recorded and row.is_right(Execution("returned", **ending))
        self.trace = _spelt(self._recorded, plain=False) if is_real else None
        if self.trace and any(self.check(self.trace)[0]):
            self._undo_changes_by_repr()

    def _undo_changes_by_repr(self):
        """A `repr` that fills a cache changes the path. Only a trace with no values is true."""
        bare = _recorded(self._job | {"values": False})["trace"]
        if [step["line"] for step in bare["steps"]] != [s["line"] for s in self.trace["steps"]]:
            print("WITHOUT VALUES, as showing them changes the run:", self.name)
            self._job["values"] = False
            self._recorded, self.trace = bare, _spelt(bare, plain=False)

    def check(self, trace):
        """As `remind inspect` does. Styles often come to the same trace, which is checked once."""
        key = read_trace(trace).model_dump_json()
        if key not in self._checked:
            program = with_traced_code(self.program, read_trace(trace))
            self._checked[key] = first_errors(program, trace)
        return self._checked[key]

    def styles(self):
        """All but the first leave out the steps of lambdas and comprehensions, as models do."""
        names = {step["file"] for step in self.trace["steps"] if "file" in step}
        others = {name: (self._root / name).read_text("utf-8") for name in names}
        return styled(self._job["code"], _only(self.trace, _is_outer), others) | {
            _RAW: self.trace,
            "the entry file alone": _only(self.trace, lambda step: "file" not in step),
            "library values as plain data": _only(_spelt(self._recorded, plain=True), _is_outer),
        }

    def faults(self):
        """One of each kind that the trace can have. All but a value are in the entry file."""
        random, trace = Random(self.name), _only(self.trace, _is_outer)
        in_entry = _only(trace, lambda step: "file" not in step)
        found = [faults.changed_value(trace, random), self._jump(trace, random)]
        for kind in ("branch", "iteration"):
            if (job := faults.bend_for(self._job, in_entry, kind, random)) and (
                result := _recorded(job)
            ).get("trace"):
                result["trace"] = _only(_spelt(result["trace"], plain=False), _is_outer)
                found.append(faults.bent_fault(kind, job, result, trace))
        return [fault for fault in found if fault]

    def _jump(self, trace, random):
        hidden = [{"line": 0, "was": step} if "file" in step else step for step in trace["steps"]]
        fault = faults.impossible_jump(self._job, {**trace, "steps": hidden}, random)
        steps = [step.get("was", step) for step in fault.trace["steps"]] if fault else []
        return fault and replace(fault, trace={**trace, "steps": steps})


def _is_outer(step):
    return not step["inner"]


def _only(trace, keeps):
    return {**trace, "steps": list(filter(keeps, trace["steps"]))}


def _spelt(recorded, *, plain):
    steps = [
        {**step, "set": {name: texts[plain] for name, texts in step.get("set", {}).items()}}
        for step in recorded["steps"]
    ]
    output = recorded.get("plain_output" if plain else "output")
    return {"steps": steps, "output": output, "raises": recorded.get("raises")}


def _recorded(job):
    return kept_results({"": job}, lambda jobs: map(_record, jobs), [RECORDER, _SCRIPT])[""]


def _record(job):
    asking = [job["python"], "-I", "-c", "import sys; print(sys.base_prefix)"]
    base = subprocess.run(asking, capture_output=True, text=True, check=True).stdout.strip()
    command = [job["python"], "-B", "-I", str(_SCRIPT), str(RECORDER.parent)]
    readable = [job["root"], base, str(_SCRIPT), str(RECORDER.parent)]
    with closing(
        ConfinedProcess(command, readable=readable, cwd=Path(job["root"]), env={})
    ) as child:
        child.send(job)
        try:
            return child.receive(seconds=300, memory_mb=4096)
        except Stopped as stopped:
            return {"left_out": str(stopped)}


if __name__ == "__main__":
    main()

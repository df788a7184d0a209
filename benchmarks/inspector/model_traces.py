"""GPT-4o's traces of CRUXEval programs, from TnTWoW/code_reasoning."""

from benchmarks.inspector.scoring import Tally, first_errors
from exerscope_core.datasets.textfiles import json_lines
from exerscope_core.program import Program
from tests.support.shared import data


def report(options):
    tally = Tally("GPT-4o's traces, by label. The line is the row's first_wrong_line.")
    for _, row in json_lines(data("gpt4o-traces.jsonl")):
        errors, _ = first_errors(Program.from_code(row["code"], row["call"]), row["trace"])
        line = row.get("first_wrong_line")
        tally.add(row["label"], errors, line)
        if line is not None:
            tally.add("any with a first_wrong_line", errors, line)
        if options.show and row["label"] == "wrong-step":
            print(row["id"], errors[0].message if errors[0] else "No error.")
    tally.print()

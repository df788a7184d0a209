"""python -m benchmarks.inspector [model] [true] [outside] [speed] [--sample N] [--show]"""

import argparse

from benchmarks.inspector import model_traces, outside_world, speed, true_traces
from exerscope_core.evaluation.evaluator import prepare

PARTS = {
    "model": model_traces.report,
    "true": true_traces.report,
    "outside": outside_world.report,
    "speed": speed.report,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks.inspector")
parser.add_argument(
    "parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)} (default: all)"
)
parser.add_argument("--sample", type=int, help="at most this many programs from each data set")
parser.add_argument("--show", action="store_true", help="print each false error and each miss")
options = parser.parse_args()
if unknown := set(options.parts) - set(PARTS):
    parser.error(f"unknown part: {', '.join(sorted(unknown))}")
prepare()
for part in options.parts or PARTS:
    PARTS[part](options)

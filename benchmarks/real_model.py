"""A real model's answers to CRUXEval's shortest programs, through the method `remind-checked`.

Run `python -m benchmarks.real_model MODEL BASE_URL [--programs N]`. It fails if a wrong answer
ends as `confirmed` or `consistent`. Right and wrong are settled here, by `==` on literals.
"""

import argparse
import ast
import asyncio
import json
from collections import Counter
from contextlib import aclosing

from exerscope_core.program import Program
from remind_core.models.openai_client import OpenAIModel
from remind_core.predict import predict
from tests.support.shared import data


def shortest(count):
    rows = map(json.loads, data("cruxeval.jsonl").read_text("utf-8").splitlines())
    return sorted(rows, key=lambda row: len(row["code"] + row["input"] + row["output"]))[:count]


def is_right(answer, row):
    try:
        return ast.literal_eval(answer.output) == ast.literal_eval(row["output"])
    except (AttributeError, SyntaxError, TypeError, ValueError):
        return False


async def measure(arguments):
    parameters = {"temperature": 0, "max_tokens": arguments.max_tokens}
    model = OpenAIModel(
        arguments.model, base_url=arguments.base_url, parameters=parameters, timeout=3600
    )
    first, endings = 0, Counter()
    async with aclosing(model):
        for row in shortest(arguments.programs):
            program = Program.from_code(row["code"], f"f({row['input']})")
            found = await predict(program, method="remind-checked", model=model, rounds=1)
            first += is_right(found.first_answer, row)
            endings[found.status, is_right(found, row)] += 1
            tried = found.first_answer and found.first_answer.in_words()
            print(row["id"], row["output"], tried, found.in_words(), found.status, sep=" | ")
    final = sum(count for (_, right), count in endings.items() if right)
    print(f"Of {endings.total()}: {first} right at the first try, {final} after one refinement.")
    for (status, right), count in sorted(endings.items()):
        print(f"  {status}, {'right' if right else 'wrong'}: {count}")
    return endings["confirmed", False] + endings["consistent", False]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("base_url")
    parser.add_argument("--programs", type=int, default=24)
    parser.add_argument("--max-tokens", type=int, default=400)
    if passed := asyncio.run(measure(parser.parse_args())):
        raise SystemExit(f"{passed} wrong answers were passed.")


if __name__ == "__main__":
    main()

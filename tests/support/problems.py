"""Rows of benchmarks, and what a study keeps of them."""

import base64
import json
import pickle
import zlib


def asked(benchmark, problem, source):
    return [(case.call or case.stdin, case.expected) for case in benchmark.kept[problem][source]]


def livecodebench(name, public, private=(), **fields):
    packed = base64.b64encode(zlib.compress(pickle.dumps(json.dumps(private)))).decode()
    return {
        "question_id": name,
        "question_content": "Solve it.",
        "contest_date": "2024-01-31T20:00:00",
        "public_test_cases": json.dumps(public),
        "private_test_cases": packed,
        "metadata": "{}",
        **fields,
    }

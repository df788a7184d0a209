import json
import math
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from exerscope_core.errors import InputError
from exerscope_core.program import Program
from exerscope_core.risk import fit
from exerscope_core.risk.features import FEATURES
from exerscope_core.risk.profile import LEVELS, load_profile
from exerscope_core.risk.score import assess_call, assess_program

EASY = "def f(text):\n    return text.isdigit()\n"
HARD = """\
def f(text):
    for word in text.split():
        at = word.rfind("a") % 3
        text = text[at:] + word[::-1].center(at * 4)
    return text
"""


def risk(code, profile=None):
    return assess_program(Program.from_code(code), profile or load_profile())


def test_ranks_levels_and_contributors():
    easy, hard = risk(EASY), risk(HARD)
    assert (easy.level, hard.level) == ("low", "high")
    assert easy.title() == "Risk: low · CC 1 · cognitive 0"
    assert hard.title().startswith(f"Risk: high · {hard.contributors[0].label} · CC 2")
    assert {c.label: c.lines for c in hard.contributors}["slicing"] == [4]
    assert "gpt-4-turbo" in " ".join(hard.explanation())


def test_comments_docstrings_and_annotations_change_nothing():
    dressed = HARD.replace("(text):", '(text: list[str] | None):\n    "Doc."\n    # Note.\n')
    assert risk(dressed).rank == risk(HARD).rank


def test_a_longer_input_is_riskier():
    calls = ["f('')", f"f({'banana bread ' * 9!r})"]
    short, long = (assess_call(Program.from_code(HARD, call), load_profile()) for call in calls)
    assert short.rank < long.rank
    assert short.input_part < long.input_part


def test_code_that_the_call_never_reaches_is_no_contributor():
    program = Program.from_code(HARD + "def g(x):\n    return [x]\n", "g(12345)")
    assert all(
        line > 5 for c in assess_call(program, load_profile()).contributors for line in c.lines
    )


@pytest.mark.parametrize("scale", ["code", "with_input"])
def test_the_built_in_profile_has_error_rates_that_rise_with_the_level(scale):
    profile = load_profile()
    for model in profile.models:
        low, medium, high = (getattr(profile, scale).error_rates[x][model] for x in LEVELS)
        assert low < medium < high


def planted(cause, count=400):
    """Two inputs for each problem, and a model whose mistakes come from one feature."""
    rng = random.Random(1)
    samples = []
    for number in range(count):
        amounts = {name: rng.randrange(6) for name in FEATURES}
        odds = 3 * (math.log1p(amounts[cause]) - 1.1) if cause else 0
        wrong = rng.random() < 1 / (1 + math.exp(-odds))
        samples.append(fit.Sample("set", f"p{number // 2}", amounts, amounts, {"m": wrong}))
    return samples


def test_a_fit_finds_a_planted_cause():
    scale = fit.fit_profile(planted("while")).code
    assert max(scale.weights, key=scale.weights.get) == "while"
    assert scale.auc["m"] > 0.75


def test_the_score_of_the_code_learns_nothing_from_the_input():
    samples = [
        replace(noise, with_input=cause.with_input, wrong=cause.wrong)
        for noise, cause in zip(reversed(planted(None)), planted("while"), strict=True)
    ]
    profile = fit.fit_profile(samples)
    assert profile.code.auc["m"] < 0.6 < profile.with_input.auc["m"]


def test_held_out_figures_do_not_flatter_noise():
    assert 0.4 < fit.fit_profile(planted(None)).with_input.auc["m"] < 0.6


def test_a_problem_stays_in_one_fold():
    folds = fit.folds_by_problem(planted(None))
    assert folds[::2] == folds[1::2]
    assert set(folds) == set(range(5))


def test_auc_counts_ties_half():
    assert fit.auc(np.array([1.0, 2, 2, 3]), np.array([0.0, 0, 1, 1])) == 0.875


def test_too_few_results_are_refused():
    with pytest.raises(InputError, match="needs 20 Python problems"):
        fit.fit_profile(planted(None, 10))


VERSION_1 = Path(__file__).with_name("risk-profile-v1.json")


def test_a_profile_of_version_1_opens():
    result = risk(HARD, load_profile(VERSION_1))
    assert (result.rank, result.error_rates) == (69, {"m": 0.6})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: data.update(version=2), "upgrade ReMind"),
        (lambda data: data.pop("version"), "not a risk profile"),
        (lambda data: data["code"]["weights"].update(moon=1), "no feature named 'moon'"),
        (lambda data: data["code"]["weights"].update(slice=math.nan), r"code\.weights\.slice"),
        (lambda data: data["code"]["weights"].update(slice=1e9), r"code\.weights\.slice"),
    ],
)
def test_a_bad_profile_names_the_cause(tmp_path, change, cause):
    data = json.loads(VERSION_1.read_text())
    change(data)
    (tmp_path / "p.json").write_text(json.dumps(data))
    with pytest.raises(InputError, match=cause):
        load_profile(tmp_path / "p.json")

import json
import math
import random
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from exerscope_core.errors import InputError
from exerscope_core.program import Program
from exerscope_core.risk import fit
from exerscope_core.risk.features import FEATURES
from exerscope_core.risk.profile import LEVELS, load_profile, rank_of
from exerscope_core.risk.samples import Sample
from exerscope_core.risk.score import assess_answer, assess_call, assess_program

EASY = "def f(text):\n    return text.isdigit()\n"
HARD = """\
def f(text):
    for word in text.split():
        at = word.rfind("a") % 3
        text = text[at:] + word[::-1].center(at * 4)
    return text
"""


def risk(code, profile=None):
    return assess_program(Program.from_code(code, "f('')"), profile or load_profile())


def test_ranks_levels_and_contributors():
    easy, hard = risk(EASY), risk(HARD)
    assert (easy.level, hard.level) == ("low", "high")
    parts = r"constructs ×\d\.\d\d · complexity ×\d\.\d\d"
    assert re.fullmatch(f"Risk: low · {parts} · CC 1 · cognitive 0", easy.title())
    cause = hard.contributors[0].label
    assert re.fullmatch(f"Risk: high · {cause} · {parts} · CC 2 · cognitive 1", hard.title())
    assert {c.label: c.lines for c in hard.contributors}["cutting and joining text"] == [2]


def test_the_explanation_starts_with_the_lines_in_the_titles_words():
    hard = risk(HARD)
    first, *rest = hard.explanation()
    assert first.startswith(f"Mainly from {hard.title().split(' · ')[1]} (lines 3, 4)")
    assert "AUC" in rest[-1]
    assert risk(EASY).explanation()[0] == "No line stands out."


def test_nested_loops_have_one_name_in_the_title_and_in_the_reasons():
    nested = risk(
        "def f(x):\n    for a in x:\n        for b in a:\n            pass\n",
        load_profile(VERSION_1),
    )
    assert nested.title().startswith("Risk: high · nested loops · ")
    assert nested.explanation()[0] == "Mainly from nested loops (lines 2, 3)."


def test_both_parts_carry_weight():
    longer = risk(
        HARD.replace("    return", "    for x in text:\n        pass\n" * 9 + "    return")
    )
    assert longer.complexity_part > risk(HARD).complexity_part + 0.2
    assert risk(HARD).construct_part > risk(EASY).construct_part + 0.2


def test_an_answer_that_had_to_be_worked_out_is_riskier_than_one_that_is_copied():
    program = Program.from_code(HARD, "f('banana bread')")
    answers = ["'banana bread'", "'ad  ananab   daerb'"]
    copied, new = (assess_answer(program, answer, load_profile()) for answer in answers)
    assert copied.rank < new.rank
    assert assess_answer(program, answers[1], load_profile(VERSION_1)) == new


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


@pytest.mark.parametrize("scale", ["code", "with_input", "with_answer"])
def test_the_built_in_profile_has_error_rates_that_rise_with_the_level(scale):
    rates = getattr(load_profile(), scale).error_rates
    low, medium, high = (sum(rates[level].values()) for level in LEVELS)
    assert low < medium < high


def planted(cause, count=400):
    """Two inputs for each problem, and a model whose mistakes come from one feature."""
    rng = random.Random(1)
    samples = []
    for number in range(count):
        amounts = {name: rng.randrange(6) for name in FEATURES}
        odds = 3 * (math.log1p(amounts[cause]) - 1.1) if cause else 0
        wrong = rng.random() < 1 / (1 + math.exp(-odds))
        samples.append(Sample("set", f"p{number // 2}", amounts, amounts, {"m": wrong}))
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


def test_the_score_of_an_answer_learns_from_that_models_own_answer():
    samples = [
        replace(noise, with_answer={"m": cause.code}, wrong=cause.wrong)
        for noise, cause in zip(reversed(planted(None)), planted("digits"), strict=True)
    ]
    profile = fit.fit_profile(samples)
    assert profile.with_input.auc["m"] < 0.6 < 0.75 < profile.with_answer.auc["m"]


def test_a_small_source_is_not_drowned_and_ranks_are_among_its_real_functions():
    real = [replace(s, source="real", real_world=True) for s in planted("while", 60)]
    samples = [*real, *(replace(s, source="short") for s in planted("slice", 1200))]
    verdicts = fit.Verdicts(samples, "code")
    everything = np.ones(len(samples), dtype=bool)

    def heaviest(**shares):
        return verdicts.names[verdicts.fit(everything, fit.Settings(shares)).argmax()]

    assert (heaviest(), heaviest(real=0.8, short=0.2)) == ("slice", "while")
    assert 47 < verdicts.ranks(everything)[:60].mean() < 53


def test_the_fit_ranks_programs_as_a_user_sees_them():
    samples = planted("while")
    scale = fit.fit_profile(samples).code
    scores = (sum(w * math.log1p(s.code[n]) for n, w in scale.weights.items()) for s in samples)
    fitted = fit.Verdicts(samples, "code").ranks(np.ones(len(samples), dtype=bool))
    assert [rank_of(score, scale.percentiles) for score in scores] == fitted.tolist()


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
        (lambda data: data.update(version=3), "upgrade ReMind"),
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

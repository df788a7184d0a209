from exerscope_core.datasets.records import Case, Dataset, Result, Results
from exerscope_core.report.analysis import analyze
from exerscope_core.report.narrowing import ALL, wrong_list

CODES = {"plain": "def f(): return 1", "loop": "def f():\n    for _ in 'a': return 1"}


def test_each_choice_of_a_model_and_a_construct_has_its_count():
    cases = [Case(name, "set", name, code, "f()", "", "1") for name, code in CODES.items()]
    answers = {("a", "plain"): "1", ("a", "loop"): "2", ("b", "plain"): "2", ("b", "loop"): "2"}
    results = [Result(model, None, name, (text,)) for (model, name), text in answers.items()]
    analysis = analyze(Dataset(cases), Results(results), risk=False)
    wrong = wrong_list(analysis.grades.outcomes, {p.case.key: p for p in analysis.programs})
    counts = wrong.counts(wrong.datasets["set"])
    a, basic, loop = wrong.models["a"], wrong.constructs["basic"], wrong.constructs["for"]
    choices = [(ALL, ALL), (ALL, loop), (a, ALL), (a, loop), (a, basic)]
    assert [counts[choice] for choice in choices] == [(3, 2), (2, 1), (1, 1), (1, 1), (0, 0)]

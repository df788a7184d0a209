"""The accuracies that ExeRScope's authors published, as (right, of) by model and data set."""

ARTIFACT = "exerscope-artifact.tar.gz"

_DATASETS = ("Avatar", "classeval", "cruxeval", "humaneval")
_ROWS = {
    "gpt-4-turbo": [(18, 24), (286, 400), (659, 800), (144, 162)],
    "deepseek-coder-33b-instruct": [(36, 86), (226, 400), (471, 800), (89, 162)],
    "semcoder_s": [(26, 86), (216, 400), (423, 800), (90, 162)],
}
ACCURACIES = {
    (model, dataset): counts
    for model, row in _ROWS.items()
    for dataset, counts in zip(_DATASETS, row, strict=True)
}
ZEROEVAL = {
    "o1-mini-2024-09-12": 93.75,
    "gpt-4o-2024-05-13": 86.12,
    "Meta-Llama-3.1-70B-Instruct": 64.25,
}
"""ZeroEval's accuracies on CRUXEval, by the name of the result file."""

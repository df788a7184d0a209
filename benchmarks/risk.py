"""How well the risk scores tell wrong answers from right ones, on ExeRScope's recorded results.

With `--write`, the fit also becomes the package's built-in profile.
"""

import argparse
from collections import defaultdict
from statistics import fmean

import numpy as np

from exerscope_core.datasets.detect import read_dataset, read_results
from exerscope_core.datasets.grading.grades import grade
from exerscope_core.risk import fit
from exerscope_core.risk.profile import BUILT_IN, LEVELS
from exerscope_core.risk.samples import samples_of
from remind_server.cli.terminal import progress, table
from tests.support.shared import unpacked

SCORES = {
    "all three complexities": ["lines", "cyclomatic", "cognitive"],
    "risk": fit.CODE_FEATURES,
    "risk_with_input": fit.ALL_FEATURES,
}


def recorded_samples():
    root = unpacked("exerscope-artifact.tar.gz")
    grades = grade(read_dataset(root / "dataset"), read_results(root / "Experiment_Results"))
    with progress("Evaluating programs") as report:
        samples, left_out = samples_of(grades, report)
    print(f"{len(samples)} programs; {len(left_out)} left out")
    return samples


def complexity_auc(samples):
    by_model = defaultdict(list)
    for sample in samples:
        for model, wrong in sample.wrong.items():
            by_model[model].append((sample.code["cyclomatic"], wrong))
    return fmean(fit.auc(*np.array(rows, dtype=float).T) for rows in by_model.values())


def auc_left_out(samples, names, dataset):
    """The mean AUC per model on one data set, of a fit on the others."""
    x, wrong = fit.matrices(samples, names)
    held = np.array([sample.dataset == dataset for sample in samples])
    scores = x[held] @ fit.fit_weights(x[~held], wrong[~held], names)[0]
    return fmean(
        fit.auc(scores[rows], truth[rows])
        for truth in wrong[held].T
        if (rows := ~np.isnan(truth)).any()
    )


def report(samples):
    folds = fit.folds_by_problem(samples)
    datasets = sorted({sample.dataset for sample in samples})
    scores, levels = [], []
    for name, features in SCORES.items():
        quality = fit.cross_validate(samples, features, folds)
        figures = [fmean(quality.auc.values()), fmean(quality.brier_skill.values())]
        figures += [auc_left_out(samples, features, dataset) for dataset in datasets]
        scores.append([name, *(f"{figure:.3f}" for figure in figures)])
        if name.startswith("risk"):
            levels += [
                [
                    name,
                    model,
                    f"{auc:.3f}",
                    *(f"{quality.error_rates[x][model]:.0%}" for x in LEVELS),
                ]
                for model, auc in quality.auc.items()
            ]
    print(table(["Score", "AUC", "Brier skill", *(f"{d} left out" for d in datasets)], scores))
    print()
    print(f"Cyclomatic complexity as it is, with no fit: AUC {complexity_auc(samples):.3f}\n")
    print(table(["Score", "Model", "AUC", *LEVELS], levels))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="refit the built-in profile")
    write = parser.parse_args().write
    samples = recorded_samples()
    report(samples)
    if write:
        BUILT_IN.write_text(fit.fit_profile(samples).model_dump_json(indent=1) + "\n")


if __name__ == "__main__":
    main()

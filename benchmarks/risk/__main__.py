"""How well the risk scores tell wrong answers from right ones, in three sources' results.

With `--write`, the fit also becomes the package's built-in profile.
"""

import argparse
from statistics import fmean

import numpy as np

from benchmarks.risk.sources import SHARES, all_samples
from exerscope_core.risk.features import FITTED
from exerscope_core.risk.fit import Verdicts, auc, fit_profile, folds_by_problem
from exerscope_core.risk.profile import BUILT_IN, LEVELS
from remind_server.cli.terminal import table

_RESAMPLES = 200


def mean_auc(verdicts, ranks, among):
    return fmean(verdicts.quality(ranks, among).auc.values())


def interval(verdicts, ranks):
    """The middle 95% of the real-world AUC, over resampled problems with their held-out ranks."""
    random = np.random.default_rng(0)
    problems = np.unique(verdicts.sample[verdicts.peers])
    models = [verdicts.peers & (verdicts.model == m) for m in set(verdicts.model[verdicts.peers])]
    figures = []
    for _ in range(_RESAMPLES):
        drawn = np.bincount(random.choice(problems, len(problems)), minlength=problems.max() + 1)
        rows = [np.repeat(np.flatnonzero(own), drawn[verdicts.sample[own]]) for own in models]
        figures.append(fmean(auc(ranks[own], verdicts.wrong[own]) for own in rows))
    return "{:.2f} to {:.2f}".format(*np.percentile(figures, [2.5, 97.5]))


def report(samples):
    projects = sorted({sample.dataset for sample in samples if sample.real_world})
    in_folds, left_out, levels = [], [], []
    for score in FITTED:
        verdicts = Verdicts(samples, score, SHARES)
        ranks = verdicts.held_out_ranks(folds_by_problem(samples))
        sources = [verdicts.source == source for source in SHARES]
        figures = [f"{mean_auc(verdicts, ranks, own):.3f}" if own.any() else "" for own in sources]
        in_folds.append([score, interval(verdicts, ranks), *figures])
        rates = verdicts.quality(ranks, verdicts.peers).error_rates
        levels.append([score, *(f"{fmean(rates[level].values()):.0%}" for level in LEVELS)])
        figures = []
        for project in projects:
            held = np.array([sample.dataset == project for sample in samples])
            ranks = verdicts.ranks_without(held[verdicts.sample])
            figures.append(mean_auc(verdicts, ranks, held[verdicts.sample]))
        left_out.append([score, *(f"{figure:.3f}" for figure in [*figures, fmean(figures)])])
    print(table(["AUC in folds", "Real-world, 95%", *SHARES], in_folds), end="\n\n")
    print(table(["AUC, left out", *projects, "Mean"], left_out), end="\n\n")
    print(table(["Wrong, real-world", *LEVELS], levels))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="refit the built-in profile")
    write = parser.parse_args().write
    samples = all_samples()
    report(samples)
    if write:
        BUILT_IN.write_text(fit_profile(samples, SHARES).model_dump_json(indent=1) + "\n")


if __name__ == "__main__":
    main()

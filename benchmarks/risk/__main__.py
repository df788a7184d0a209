"""How well the risk scores tell wrong answers from right ones, in three sources' results.

With `--write`, the fit also becomes the package's built-in profile.
"""

import argparse
from statistics import fmean

import numpy as np

from benchmarks.risk.selection import SOURCES, Selecting
from benchmarks.risk.sources import REAL_WORLD, all_samples
from exerscope_core.risk.fit import auc, folds_by_problem, profile_of
from exerscope_core.risk.profile import BUILT_IN, LEVELS
from remind_server.cli.terminal import table

_RESAMPLES = 200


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


def measured_scale(samples, score):
    """Prints a score's held-out figures, and fits it on all the samples."""
    folds = folds_by_problem(samples)
    verdicts = Selecting(samples, score, folds)
    ranks = verdicts.held_out_ranks(folds)
    rows = [
        [f"AUC in folds: {source}", f"{verdicts.mean_auc(ranks, source, own):.3f}"]
        for source in SOURCES
        if (own := verdicts.source == source).any()
    ]
    rows.append(["95% interval, real-world", interval(verdicts, ranks)])
    for project in sorted({sample.dataset for sample in samples if sample.real_world}):
        held = np.array([sample.dataset == project for sample in samples])[verdicts.sample]
        figure = verdicts.mean_auc(verdicts.ranks(~held), REAL_WORLD, held)
        rows.append([f"AUC with {project} left out", f"{figure:.3f}"])
    scale = verdicts.scale(ranks)
    rows += [[f"Wrong at {x}", f"{fmean(scale.error_rates[x].values()):.0%}"] for x in LEVELS]
    print(table([score, ""], rows), *verdicts.chosen, sep="\n", end="\n\n", flush=True)
    return scale


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="refit the built-in profile")
    write = parser.parse_args().write
    samples = all_samples()
    profile = profile_of(samples, lambda score: measured_scale(samples, score))
    if write:
        BUILT_IN.write_text(profile.model_dump_json(indent=1) + "\n")


if __name__ == "__main__":
    main()

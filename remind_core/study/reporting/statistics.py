"""The test between two methods, over problems, which are the study's independent units."""


def mcnemar(wins: int, losses: int) -> float:
    """The exact two-sided p-value, from the pairs in which just one of two methods is right."""
    from scipy.special import bdtr

    return (
        min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5))) if wins + losses else 1.0
    )

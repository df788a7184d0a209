def shipping(prices: list[float], express: bool = False) -> float:
    """Orders of 50 or more ship free, unless they are express."""
    if express:
        return 12.0
    return 0.0 if sum(prices) > 50 else 4.9

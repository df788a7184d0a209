def shipping(prices: list[float], express: bool = False) -> float:
    """Orders of 50 or more ship free, unless they are express."""
    total = 0.0
    for price in prices:
        total += price
    if express:
        return 12.0
    if total < 50:
        return 4.9
    return 0.0

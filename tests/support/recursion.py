"""A function that calls itself from inside a loop."""

WAYS = """\
def ways(n):
    if n == 0:
        return 1
    total = 0
    for step in range(n):
        rest = ways(step)
        total += rest
    return total
"""

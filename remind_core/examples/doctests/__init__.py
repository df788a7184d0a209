"""Predicts the examples in a docstring, and gives each the verdict of `python -m doctest`."""

"""Predicts the examples in a docstring, and gives each the verdict of `python -m doctest`."""

from remind_core.examples.doctests.predicting import DoctestResult, predict_doctests

__all__ = ["DoctestResult", "predict_doctests"]

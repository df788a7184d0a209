"""Finds a few calls that cover the branches of a function."""

"""Computes what a call does, with no side effect, and says what it had to suppose."""

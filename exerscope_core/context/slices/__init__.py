"""Cuts a project down to the top-level statements that one call needs."""

"""Finds a call on which the working tree and a git revision differ."""

"""Calls with their expected answers: doctests and saved tests."""

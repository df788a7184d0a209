"""Measures `remind explore` and `remind diff` beside CrossHair, with the same time for each."""

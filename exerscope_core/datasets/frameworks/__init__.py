"""Readers of the files that other evaluation frameworks write, one file for each framework."""

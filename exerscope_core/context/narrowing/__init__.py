"""Narrows a slice to what a prompt shows, within a budget and with credentials marked."""

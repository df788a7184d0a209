"""Calls as users write them: checking one, and finding some to offer."""

"""Checks a trace against the code: by its graph alone, or step by step against an evaluation.

`verdict.py` is the way in. A trace goes through `read`, `align`, `judge` and `explain`, and each
of these imports only from those before it.
"""

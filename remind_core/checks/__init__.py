"""Checks a trace against the code: by its graph alone, or step by step against an evaluation."""

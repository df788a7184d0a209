"""The one tracer, for evaluation and for real runs.

It needs Python 3.10 and the standard library alone, and imports its own modules relatively, so
that any interpreter can load this folder by its path. Jobs and results are JSON data, which
`exerscope_core.runs.tracer_jobs` writes and reads.
"""

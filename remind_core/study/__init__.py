"""The batch study: the paper's protocol over benchmarks, models and methods. See docs/study.md."""

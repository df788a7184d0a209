"""Stage 2: find the visit of the execution that each mention of the trace stands for."""

"""Stage 3: decide whether a difference between trace and code proves the trace wrong."""

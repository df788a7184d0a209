"""Stage 1: read the code into statements, a trace into mentions, and an execution into visits."""

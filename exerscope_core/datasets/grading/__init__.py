"""Which predictions are right, which are missing, and pass@k."""

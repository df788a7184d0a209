"""The search that exploring and comparing share: it probes calls, and varies the best."""

"""Stage 4: put what was decided into words, as findings and a verdict."""

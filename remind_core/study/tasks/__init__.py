"""What a study can ask about a program besides its output, and the truths for it."""

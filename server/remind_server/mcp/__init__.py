"""The tools that a coding agent calls through the Model Context Protocol."""

"""What happened in a call, by a model's account or an engine's, and how values compare."""

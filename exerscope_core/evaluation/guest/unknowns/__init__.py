"""Values from the outside world: unknown ones, and those that the user or a trace gives."""

"""The guest in the project's own interpreter, where the system is real and has to be watched."""

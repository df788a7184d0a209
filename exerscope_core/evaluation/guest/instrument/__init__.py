"""Changes to the program's syntax tree, and the hooks that the changed code calls."""

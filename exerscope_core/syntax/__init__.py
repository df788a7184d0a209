"""What the text of a program says: its functions, names and calls, their reach and effects."""

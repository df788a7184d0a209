"""What runs inside an engine. It needs Python 3.10 and the standard library alone."""

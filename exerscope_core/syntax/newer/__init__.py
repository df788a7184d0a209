"""The syntax that Python 3.12, 3.13 and 3.14 added, on whichever Python we run."""

"""One file for each request or command of the protocol."""

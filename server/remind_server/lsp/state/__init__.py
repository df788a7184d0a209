"""What the server remembers between requests: documents, settings and results."""

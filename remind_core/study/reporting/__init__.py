"""A finished study as a summary, tables, figures and a page."""

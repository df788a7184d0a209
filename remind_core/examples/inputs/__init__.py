"""Makes the text of calls from what the source says. Nothing here runs any of that source."""

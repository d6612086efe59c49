"""One reader for each format in which people keep a list of papers."""

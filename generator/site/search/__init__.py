"""Making the search index."""

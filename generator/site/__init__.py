"""From the catalog to a tree of files."""

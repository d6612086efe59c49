"""The content folder: finding and reading its files, editions, and arXiv's metadata."""

"""The database of what the content folder holds. It is a cache, and can be deleted."""

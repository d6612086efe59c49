"""The content folder, and the catalog of what it holds."""

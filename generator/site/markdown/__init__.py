"""The operator's own pages."""

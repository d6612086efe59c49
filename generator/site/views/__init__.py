"""The typed values that templates are given."""

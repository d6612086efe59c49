"""Reading lists and collections: the papers that people name."""

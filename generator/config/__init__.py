"""`mirror.toml` and the flags, checked, with each path resolved once."""

"""Pith's formats and trust rules, as pure functions of bytes."""

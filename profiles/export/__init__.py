"""Writes grammars for other engines."""

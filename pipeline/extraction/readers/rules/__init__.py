"""Reads by word lists and patterns."""

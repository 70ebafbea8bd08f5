"""Reads notes from where hospitals keep them, one at a time."""

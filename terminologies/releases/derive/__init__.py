"""Derives the shipped content from pinned packages. Run it with `python -m`."""

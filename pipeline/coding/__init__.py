"""Turns mentions into coded resources: decide, link, fill, merge."""

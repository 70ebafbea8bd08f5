"""Reads notes from where users keep them."""

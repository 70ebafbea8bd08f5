"""Readers of releases as their publishers give them, one module for each format."""

"""Checks resources against their profiles."""

"""Finds the concepts that are near a wording, and ranks them against giving no code."""

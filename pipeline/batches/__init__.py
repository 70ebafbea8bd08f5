"""Runs over many notes, their output folders, and reviewers' corrections."""

"""Reviewers' decisions: how they are kept, and how they change a Bundle."""

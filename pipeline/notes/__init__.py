"""A note, and how its source names its patient."""

"""A note's sections, sentences and words."""

"""Scores the product against labelled notes."""

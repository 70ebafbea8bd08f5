"""Scores coded notes against labelled ones."""

"""Finds sections, sentences and clinical mentions in a note, each with its context."""

"""Suggests ICD-10-CM codes for a note's diagnoses."""

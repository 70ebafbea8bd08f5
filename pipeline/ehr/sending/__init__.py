"""Delivers one note's Bundle to a FHIR server, each fact at most once."""

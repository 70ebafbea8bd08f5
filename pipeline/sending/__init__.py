"""Delivers an output folder to a FHIR server, each fact at most once."""

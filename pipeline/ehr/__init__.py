"""Talks to a FHIR server: access, requests, and what it can do."""

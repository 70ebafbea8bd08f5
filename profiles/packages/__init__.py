"""FHIR packages: fetched, read, and kept in the home folder."""

"""A FHIR server's client, and what is sent through it."""

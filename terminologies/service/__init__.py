"""FHIR's terminology service: its operations as functions, and an HTTP server for them."""

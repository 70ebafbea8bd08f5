"""Facts to FHIR resources, and those to one checked transaction Bundle."""

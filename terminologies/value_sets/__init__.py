"""Value sets: what FHIR's compose rules, filters and SNOMED CT's ECL select."""

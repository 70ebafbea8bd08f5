"""StructureDefinitions in; grammars and profile validation out."""

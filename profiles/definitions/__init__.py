"""StructureDefinitions as trees of elements."""

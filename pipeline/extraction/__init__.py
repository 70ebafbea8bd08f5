"""Notes to facts: layout, readers, deciding, linking, merging and confidence."""

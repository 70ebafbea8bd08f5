"""The review page, and what is exported from its decisions."""

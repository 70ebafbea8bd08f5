"""Models behind a server. Each gets a schema, cut to what it documents, and returns text."""

"""What an answer must be, as a grammar for a model here and as a schema for one elsewhere."""

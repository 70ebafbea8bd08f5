"""Decodes from a causal model under grammars and token tries. Knows nothing clinical."""

"""Dosages: from words to tokens, to phrases, to the clause that is a drug's own, to steps."""

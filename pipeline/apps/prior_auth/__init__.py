"""Fills a payer's form from one patient's notes, and builds the request."""

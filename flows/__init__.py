"""Prefect flows over batches of notes."""

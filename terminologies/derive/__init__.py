"""Derives the shipped content from pinned packages: `python -m notecoder.terminologies.derive`."""

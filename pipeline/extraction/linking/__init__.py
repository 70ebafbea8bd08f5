"""Mentions to concepts: retrieves candidates, and chooses one or abstains."""

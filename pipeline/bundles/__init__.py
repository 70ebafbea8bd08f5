"""Assembles a note's facts into one transaction Bundle, and checks it."""

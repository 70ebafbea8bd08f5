"""Doses, results, dates and sites, read from the words around a mention."""

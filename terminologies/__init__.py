"""Terminology releases in; stores, search, value sets and token tries out."""

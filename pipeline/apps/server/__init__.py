"""Codes one note at a time, for `notecoder serve`."""

"""Trains the reader, from marked notes to a folder that `--reader` takes."""

"""A code system's concepts on disk, and the indexes that find them."""

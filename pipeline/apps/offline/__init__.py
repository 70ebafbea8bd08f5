"""Machines with no network: an archive of the model and stores, and a check of what is there."""

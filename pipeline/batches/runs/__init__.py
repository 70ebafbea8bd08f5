"""A batch of notes, from its sources to its output folder. It knows nothing of Prefect."""

"""Checking an ingested table before anything is trained on it."""

"""A workspace: its params.yaml, its stages, and running them with DVC."""

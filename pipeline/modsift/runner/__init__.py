"""What the flows do, without Prefect: running DVC's stages here or elsewhere, and summing up a run."""

"""Word vectors: read from a file, or trained on the training text."""

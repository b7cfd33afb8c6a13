"""Training and evaluating from Python. The pipeline's stages call the same functions."""

"""Running stages with DVC, here or on a worker, and summing up a run. The flows call this."""

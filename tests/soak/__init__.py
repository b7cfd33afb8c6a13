"""Many retrainings in a row, each with a fault. `make soak` runs it; pytest collects none of it."""

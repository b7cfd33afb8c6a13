"""Comments and labels: readers, the catalog, splits and validation."""

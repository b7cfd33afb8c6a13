"""A small student of another model, which goes from raw text to scores in array operations."""

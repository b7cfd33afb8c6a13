"""Metrics, checks on other data, the model card and the report."""

"""Graphs of texts and tokens."""

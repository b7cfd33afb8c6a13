"""Typed settings, errors, and the files of a workspace."""

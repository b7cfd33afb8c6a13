"""Policies: models made from the text of a rule and a few examples."""

"""fast and static: small models that learn from the scores of larger ones."""

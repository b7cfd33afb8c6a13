"""A model from the text of a rule and a few examples, and meta-training for it."""

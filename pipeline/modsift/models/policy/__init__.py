"""A classifier from the text of a rule and a few examples, on a frozen sentence encoder."""

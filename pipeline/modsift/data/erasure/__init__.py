"""What is left of an erased comment among other rows, and the hashes that keep it out of a dataset."""

"""A small network on the vectors of a pretrained encoder that is not trained, for many labels."""

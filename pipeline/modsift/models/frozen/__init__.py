"""A small model on the vectors of a pretrained encoder that is not trained, for few labels."""

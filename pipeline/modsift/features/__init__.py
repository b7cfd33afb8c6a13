"""What models are built on: word vectors, graphs, sequences and measures of form."""

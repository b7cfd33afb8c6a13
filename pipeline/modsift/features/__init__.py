"""What models are built on: word vectors, graphs and measures of form."""

"""What models are built on: word vectors, graphs and pretrained encoders."""

"""lstm and cnn-gru: networks that read a sequence of word vectors."""

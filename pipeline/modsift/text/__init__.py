"""The one path from a string to tokens, shared by training and scoring."""

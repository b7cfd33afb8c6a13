"""A Hugging Face encoder: its tokeniser, its network, and both as they are stored in a bundle."""

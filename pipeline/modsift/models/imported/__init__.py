"""A text classifier from the Hugging Face hub, as it was trained there."""

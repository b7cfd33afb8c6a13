"""A pretrained encoder, fine-tuned."""

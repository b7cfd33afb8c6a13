"""A pretrained encoder that is fine-tuned here, or that others fine-tuned and is imported."""

"""Model families, and the bundle that holds a trained model."""

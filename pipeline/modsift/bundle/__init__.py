"""A trained model on disk, with its decision rule."""

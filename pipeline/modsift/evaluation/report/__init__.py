"""A dataset's HTML report."""

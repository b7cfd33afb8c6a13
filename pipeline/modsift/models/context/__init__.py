"""What a comment's parent and other columns add to any family's scores."""

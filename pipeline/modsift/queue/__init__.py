"""What people should look at next: the review queue, and sheets of rows to label."""

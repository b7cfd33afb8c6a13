"""A dataset's HTML report: what each model does, and the page that shows it."""

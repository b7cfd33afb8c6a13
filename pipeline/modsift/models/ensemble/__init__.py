"""Other models of the dataset, stacked on their validation scores."""

"""A model from outside the dataset, such as an imported one or a policy, fitted to its labels."""

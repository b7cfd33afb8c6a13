"""MAML and its three networks, which are kept for comparison. The default learner, ridge, uses none."""

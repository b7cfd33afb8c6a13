"""Meta-learning: training a start on many policies, and trying it on ones that it has not seen."""

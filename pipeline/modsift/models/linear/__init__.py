"""Logistic regression on a bag of words or TF-IDF."""

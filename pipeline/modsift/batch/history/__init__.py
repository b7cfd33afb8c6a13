"""Scoring a community's history with each version that goes live, and finding what changed."""

"""A quick model that decides the clear cases, and a slow one for the rest."""

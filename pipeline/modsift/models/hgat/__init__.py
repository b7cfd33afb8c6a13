"""The heterogeneous graph attention network of Yang et al. (2021), made to score new texts."""

"""TextGCN (Yao et al. 2019), made to score texts that are not in its graph."""

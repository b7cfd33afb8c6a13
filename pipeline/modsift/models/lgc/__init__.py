"""Label propagation over the sentence-token graph, then a classifier (Saraiva et al. 2021)."""

"""gcn, hgat and lgc: models on a graph of texts and tokens, with the papers' variants."""

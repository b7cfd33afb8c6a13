"""The variants that reproduce Saraiva et al. (2021) and their code. The default settings use none of them."""

"""Figures as their authors print them."""

GRAPH_PAPER = {
    "boosting-5": ("Embedding weights, boosting, 5%", "0.73 / 0.73"),
    "boosting-10": ("Embedding weights, boosting, 10%", "0.73 / 0.74"),
    "unigrams-unweighted": ("Unigrams unweighted, MLP, 30%", "0.68 / 0.61"),
    "unigrams-tfidf": ("Unigrams TF-IDF, boosting, 30%", "0.69 / 0.62"),
    "bigrams-unweighted": ("Bigrams unweighted, MLP, 30%", "0.72 / 0.53"),
    "trigrams-unweighted": ("Trigrams unweighted, MLP, 30%", "0.70 / 0.40"),
    "bigrams-pmi": ("Bigrams PMI, boosting, 30%", "0.62 / 0.39"),
    "trigrams-pmi": ("Trigrams PMI, boosting, 30%", "0.69 / 0.51"),
}
"""Saraiva et al. (2021): F1 of toxic and of non-toxic, by the name of our run."""

GRAPH_RIVALS = [
    ("LGC, 10% seeds", "0.73 / 0.74", "graph", "boosting-10"),
    ("TextGCN", "0.70 / 0.69", "graph", "textgcn"),
    ("HGAT", "0.55 / 0.50", "graph", "hgat"),
    ("Multilingual BERT; here the built-in model", "0.77 / 0.75", "told-br", "transformer"),
    ("Portuguese BERT", "0.79 / 0.74", "told-br", "portuguese-bert"),
]

THESIS_BEST = ("0.953", "0.97 / 0.86")
"""Spithas (2020): accuracy, then F1 of hate and of neutral."""
CNN_GRU = "overall F1 0.94"

BEST = {
    "told-br": "0.76",
    "davidson": "accuracy 0.953",
    "davidson-classes": "about 0.77; BERT 0.753",
    "olid": "TimeLMs 0.822; RoBERTa-base 0.795",
}

HATECHECK = {"Perspective": (0.895, 0.482), "BERT on Davidson": (0.755, 0.360)}
"""Röttger et al. (2021): accuracy on hateful and on non-hateful cases."""

"""The student, as it is trained. `model.py` repeats its forward pass in NumPy."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from modsift.models.fast.features import PAIR_BITS, Features
from modsift.models.fast.settings import Settings
from modsift.models.storage import Arrays
from modsift.text.keys import Indices


class Network(nn.Module):
    """A bag of tokens, each of whose vectors is the sum of its word's, its start's and its end's.

    Its first columns are pooled by their maximum, so that polite words do not dilute an insult. The last,
    one for each label, are summed with the votes of word pairs, and divided by the root of the length.
    """

    places: Tensor

    def __init__(self, settings: Settings, features: Features, buckets: Indices, labels: int) -> None:
        """Only the pairs in `buckets` vote."""
        super().__init__()
        self.settings, self.buckets, width = settings, buckets, settings.dimensions + labels
        self.words = nn.Parameter(torch.randn(len(features.lexicon.counts) + 1, width) * 0.01)
        self.affixes = nn.Parameter(torch.randn(len(features.keys) + 1, width) * 0.01)
        self.pairs = nn.Parameter(torch.zeros(len(buckets) + 1, labels))
        self.head = nn.Linear(settings.dimensions, labels)
        self.register_buffer("places", torch.zeros(1 << PAIR_BITS, dtype=torch.int32), persistent=False)
        self.places[buckets] = torch.arange(1, len(buckets) + 1, dtype=torch.int32)

    def forward(self, rows: Tensor, lengths: Tensor) -> Tensor:
        """`rows` is tokens by features, one text after another."""
        size, texts, settings = self.head.in_features, torch.repeat_interleave(lengths), self.settings
        words, starts, ends, pairs = rows.T
        pairs = self.places[pairs]

        def look_up(table: Tensor, ids: Tensor) -> Tensor:
            kept = functional.dropout(table.new_ones(len(ids), 1), settings.word_dropout, self.training)
            return table.index_select(0, ids) * kept

        vectors = look_up(self.words, words) + look_up(self.affixes, starts) + look_up(self.affixes, ends)
        votes = vectors[:, size:] + look_up(self.pairs, pairs) * (pairs > 0)[:, None]
        empty = vectors.new_zeros(len(lengths), vectors.shape[1])
        peaks = empty[:, :size].scatter_reduce(0, texts[:, None].expand(-1, size), vectors[:, :size], "amax")
        sums = empty[:, size:].index_add(0, texts, votes) / lengths.clamp(min=1).sqrt()[:, None]
        return self.head(functional.dropout(peaks, settings.dropout, self.training)) + sums

    def arrays(self, features: Features) -> Arrays:
        """Return the tables, with each known word's affixes added in, so scoring need not look them up."""
        state = {name: value.numpy() for name, value in self.state_dict().items()}
        words = state["words"].copy()
        words[1:] += state["affixes"][features.word_affixes()].sum(axis=0)
        return {
            "words": words,
            "affixes": state["affixes"],
            "keys": features.keys,
            "drops_names": np.array(features.drops_names),
            "leading_names": np.array(features.leading_names),
            "buckets": self.buckets.astype(np.int32),
            "pairs": state["pairs"][1:],
            "weights": state["head.weight"].T,
            "bias": state["head.bias"],
        }

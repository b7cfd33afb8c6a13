"""Fitting fast's network to its teacher's scores and the labels."""

import math
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from modsift.core.arrays import Indices
from modsift.models.nn.batches import Batches, Shuffled, Spilled
from modsift.models.nn.training import checks_every, train_network
from modsift.models.protocol import Arrays, Fitted, Labelled, Stream, TrainingData
from modsift.models.students.distillation import distillation_set
from modsift.models.students.fast import Classifier, Settings
from modsift.models.students.fast_kernel import PAIR_BITS, Features, Tokens
from modsift.text.lexicon import MIN_COUNT

MIN_STEPS_PER_EPOCH = 30
VECTORS_PER_BATCH = 50_000
"""Each step updates the whole tables, so batches grow with them."""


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
        words[1:] += state["affixes"][features.word_affixes()[1:]].sum(axis=1)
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


def _streamed(
    stream: Stream, features: Features, sample: Tokens, targets: NDArray[np.float32], size: int, seed: int
) -> Spilled:
    """The teacher has scored only the sample, so the other rows teach by their labels alone."""

    def encode(part: Labelled, share: Indices) -> Shuffled:
        new, (rows, lengths) = features.encode(part.texts), sample.take(share)
        both = Tokens(np.vstack([new.rows, rows]), np.append(new.firsts, new.firsts[-1] + lengths.cumsum()))
        return Shuffled(both.take, np.vstack([part.with_gaps(), targets[share]]), size)

    return Spilled(stream, len(targets), encode, seed)


def fit(settings: Settings, data: TrainingData) -> Fitted:
    texts = [*data.train.texts, *data.unlabelled_texts]
    features = Features.fit(texts, settings.stem, data.tokeniser)
    originals, (texts, targets) = len(texts), distillation_set(settings, data, texts)
    tokens = features.encode(texts)
    (buckets,) = (np.bincount(tokens.rows[: tokens.firsts[originals], -1]) >= MIN_COUNT).nonzero()
    size = settings.batch_size * math.ceil(
        (len(features.keys) + len(features.lexicon.counts) + 1) / VECTORS_PER_BATCH
    )
    size = min(size, math.ceil(len(texts) / MIN_STEPS_PER_EPOCH))
    batches: Batches = (
        _streamed(data.stream, features, tokens, targets, size, settings.seed)
        if data.stream
        else Shuffled(tokens.take, targets, size)
    )
    validation = Shuffled(
        features.encode(list(data.validation.texts)).take, data.validation.with_gaps(), 4096
    )
    torch.manual_seed(settings.seed)
    network, every = Network(settings, features, buckets, len(data.space.labels)), checks_every(len(batches))
    # The network is too small to gain from a GPU.
    data = replace(data, compute=data.compute.on_one_device("cpu"))
    summary = train_network(network, batches, validation, settings, data, every, average_over=every)
    classifier = Classifier(data.space, features.lexicon, network.arrays(features), settings.stem)
    return Fitted.supervised(
        classifier, data, list(data.validation.texts), teachers=list(data.others), **summary
    )

"""The lstm network: embedding, LSTM layers, pooling over time, dropout and two dense layers."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from modsift.features.sequences import UNKNOWN
from modsift.models.lstm.settings import Settings
from modsift.models.nn.word_network import WordNetwork


def max_over_time(states: Tensor) -> Tensor:
    """Return `states.max(dim=0).values`, with the same gradient, by a kernel that a CPU vectorises."""
    steps, texts, _ = states.shape
    image = states.detach()[None].permute(0, 3, 1, 2)
    _, places = functional.max_pool2d(image, (steps, 1), return_indices=True)
    return states.gather(0, places[0].permute(1, 2, 0) // texts)[0]


class Network(WordNetwork):
    """A stack of LSTMs that read in one direction or both.

    Each direction is an LSTM of its own, and the backward one reads each text reversed within its
    length, so padding always comes last. Packed sequences would do the same, but on a CPU they
    leave the fused kernel and take several times as long.
    """

    def __init__(self, settings: Settings, tokens: int, dimensions: int, labels: int) -> None:
        super().__init__(settings, tokens, dimensions, labels)
        self.settings = settings
        directions = 2 if settings.bidirectional else 1
        width = directions * settings.hidden
        self.embedding_dropout = nn.Dropout(settings.embedding_dropout)
        sizes = [dimensions] + [width] * (settings.layers - 1)
        self.forwards = nn.ModuleList(nn.LSTM(size, settings.hidden) for size in sizes)
        self.backwards = nn.ModuleList(
            nn.LSTM(size, settings.hidden) for size in sizes if settings.bidirectional
        )
        self.dropout = nn.Dropout(settings.dropout)
        self.head = nn.Sequential(
            nn.Linear(width, settings.dense), nn.ReLU(), nn.Linear(settings.dense, labels)
        )

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        steps, texts, _ = ids.shape
        step = torch.arange(steps, device=ids.device)[:, None]
        real = step < lengths
        mirror = (
            torch.where(real, lengths - 1 - step, step) * texts + torch.arange(texts, device=ids.device)
        ).flatten()

        def reverse(states: Tensor) -> Tensor:
            return states.flatten(0, 1).index_select(0, mirror).view_as(states)

        if self.training and self.settings.word_dropout:
            ids = ids.masked_fill(
                torch.rand(ids.shape, device=ids.device) < self.settings.word_dropout, UNKNOWN
            )
        states = self.embedding(ids).sum(dim=2)
        if self.training:  # one mask for all of a text's steps (Gal and Ghahramani 2016)
            states = states * self.embedding_dropout(torch.ones_like(states[:1]))
        for layer, forwards in enumerate(self.forwards):
            outputs = [forwards(states)[0]]
            if self.settings.bidirectional:
                outputs.append(reverse(self.backwards[layer](reverse(states))[0]))
            states = torch.cat(outputs, dim=2)
        if self.settings.pooling == "max":
            # States lie between -1 and 1. Subtraction is quicker than masked_fill in ONNX Runtime.
            masked = states - 2 * (~real[..., None]).float()
            pooled = max_over_time(masked) if self.training else masked.amax(dim=0)
        else:
            pooled = (states * real[..., None]).sum(dim=0) / lengths[:, None]
        return self.head(self.dropout(pooled))

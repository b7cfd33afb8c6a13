"""Embedding, dropout, convolution, max pooling, a GRU, the maximum over time, and the logits."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from modsift.models.cnn_gru.settings import Settings


class Network(nn.Module):
    """Padding never changes a text's logits."""

    def __init__(self, settings: Settings, tokens: int, dimensions: int, labels: int) -> None:
        super().__init__()
        self.settings = settings
        self.embedding = nn.Embedding(tokens + 1, dimensions)
        self.dropout = nn.Dropout(settings.embedding_dropout)
        self.convolution = nn.Conv1d(dimensions, settings.filters, settings.window)
        self.gru = nn.GRU(settings.filters, settings.hidden)
        self.head = nn.Linear(settings.hidden, labels)

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """`ids` is steps by texts by parts of a token."""
        window, pool = self.settings.window, self.settings.pool
        real = torch.arange(len(ids), device=ids.device)[:, None] < lengths
        words = self.embedding(ids).sum(dim=2) * real[..., None]
        words = (words * self.dropout(torch.ones_like(words[:1]))).permute(1, 2, 0)
        found = self.convolution(functional.pad(words, ((window - 1) // 2, window // 2))).relu()
        pooled = functional.max_pool1d(functional.pad(found * real.T[:, None], (0, pool - 1)), pool)
        states = self.gru(pooled.permute(2, 0, 1))[0]
        return self.head(states.masked_fill(~real[::pool, :, None], -1).amax(dim=0))  # no state is below -1

"""The cnn-gru network: embedding, convolution, max pooling, a GRU, and the maximum over time."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from modsift.models.cnn_gru.settings import Settings
from modsift.models.nn.word_network import WordNetwork


class Network(WordNetwork):
    def __init__(self, settings: Settings, tokens: int, dimensions: int, labels: int) -> None:
        super().__init__(settings, tokens, dimensions, labels)
        self.settings = settings
        self.dropout = nn.Dropout(settings.embedding_dropout)
        self.convolution = nn.Conv1d(dimensions, settings.filters, settings.window)
        self.gru = nn.GRU(settings.filters, settings.hidden)
        self.head = nn.Linear(settings.hidden, labels)

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        window, pool = self.settings.window, self.settings.pool
        real = torch.arange(ids.shape[0], device=ids.device)[:, None] < lengths
        words = self.embedding(ids).sum(dim=2) * real[..., None]
        if self.training:
            words = words * self.dropout(torch.ones_like(words[:1]))
        padded = functional.pad(words.permute(1, 2, 0), ((window - 1) // 2, window // 2))
        found = self.convolution(padded).relu()
        pooled = functional.max_pool1d(found * real.T[:, None], pool, ceil_mode=True)
        states = self.gru(pooled.permute(2, 0, 1))[0]
        return self.head((states - 2 * (~real[::pool, :, None]).float()).amax(dim=0))  # states lie in [-1, 1]

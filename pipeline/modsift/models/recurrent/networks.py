"""The networks of lstm and cnn-gru."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from modsift.core.onnx import OnnxNetwork
from modsift.models.recurrent.model import CnnGruSettings, LstmSettings, WordSettings
from modsift.text.vocabulary import UNKNOWN


class Embedding(nn.Embedding):
    """An embedding whose gradient is the same as torch's, and quicker to compute on a CPU."""

    def forward(self, ids: Tensor) -> Tensor:
        if self.training and ids.is_cpu:  # on a GPU, index_select's gradient is summed in no fixed order
            return self.weight.index_select(0, ids.flatten()).unflatten(0, ids.shape)
        return super().forward(ids)


class WordNetwork(nn.Module):
    """A network from `ids` (steps by texts by parts of a token) and `lengths` to logits.

    Padding never changes a text's logits.
    """

    def __init__(self, settings: WordSettings, tokens: int, dimensions: int) -> None:
        super().__init__()
        self.embedding = Embedding(tokens + 1, dimensions)
        self._parts = 2 if settings.stem else 1

    def to_onnx(self) -> OnnxNetwork:
        ids, lengths = torch.zeros(6, 2, self._parts, dtype=torch.int64), torch.tensor([6, 3])
        return OnnxNetwork.traced(self, {"ids": (ids, ["steps", "texts"]), "lengths": (lengths, ["texts"])})


def max_over_time(states: Tensor) -> Tensor:
    """Return `states.max(dim=0).values`, with the same gradient, by a kernel that a CPU vectorises."""
    steps, texts, _ = states.shape
    image = states.detach()[None].permute(0, 3, 1, 2)
    _, places = functional.max_pool2d(image, (steps, 1), return_indices=True)
    return states.gather(0, places[0].permute(1, 2, 0) // texts)[0]


class LstmNetwork(WordNetwork):
    """A stack of LSTMs that read in one direction or both.

    Each direction is an LSTM of its own, and the backward one reads each text reversed within its
    length, so padding always comes last. Packed sequences would do the same, but on a CPU they
    leave the fused kernel and take several times as long.
    """

    def __init__(self, settings: LstmSettings, tokens: int, dimensions: int, labels: int) -> None:
        super().__init__(settings, tokens, dimensions)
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
        mirrored_step = torch.where(real, lengths - 1 - step, step)
        mirror = (mirrored_step * texts + torch.arange(texts, device=ids.device)).flatten()

        def reverse(states: Tensor) -> Tensor:
            return states.flatten(0, 1).index_select(0, mirror).view_as(states)

        if self.training and self.settings.word_dropout:
            dropped = torch.rand(ids.shape, device=ids.device) < self.settings.word_dropout
            ids = ids.masked_fill(dropped, UNKNOWN)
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


class CnnGruNetwork(WordNetwork):
    """A convolution over the words, a maximum over each few steps, then a GRU."""

    def __init__(self, settings: CnnGruSettings, tokens: int, dimensions: int, labels: int) -> None:
        super().__init__(settings, tokens, dimensions)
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


def network_for(settings: WordSettings, tokens: int, dimensions: int, labels: int) -> WordNetwork:
    if isinstance(settings, LstmSettings):
        return LstmNetwork(settings, tokens, dimensions, labels)
    assert isinstance(settings, CnnGruSettings)
    return CnnGruNetwork(settings, tokens, dimensions, labels)

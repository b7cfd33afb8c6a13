"""The base of the networks that read a sequence of word vectors."""

import torch
from torch import Tensor, nn

from modsift.core.onnx import OnnxNetwork
from modsift.models.nn.word_settings import WordSettings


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

    def __init__(self, settings: WordSettings, tokens: int, dimensions: int, labels: int) -> None:
        super().__init__()
        self.embedding, self._parts = Embedding(tokens + 1, dimensions), 1 + bool(settings.stem)

    def to_onnx(self) -> OnnxNetwork:
        ids, lengths = torch.zeros(6, 2, self._parts, dtype=torch.int64), torch.tensor([6, 3])
        return OnnxNetwork.traced(self, {"ids": (ids, ["steps", "texts"]), "lengths": (lengths, ["texts"])})

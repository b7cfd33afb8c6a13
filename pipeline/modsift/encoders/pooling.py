"""An encoder whose output is the mean of several of its layers."""

import torch
from torch import Tensor, nn

from modsift.encoders.export import as_int8
from modsift.encoders.network import open_encoder
from modsift.encoders.stored import StoredEncoder

MAX_TOKENS = 128
_SIXTHS = (2, 4, 5, 6)
"""The depths that are read. The last layer was trained to keep a text's topic, and those before it still
have its tone and wording."""


class _Pooled(nn.Module):
    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, ids: Tensor) -> Tensor:
        found = self.encoder(input_ids=ids, output_hidden_states=True)
        layers = [found.hidden_states[(len(found.hidden_states) - 1) * each // 6] for each in _SIXTHS]
        return torch.cat([each.mean(dim=1) for each in layers], dim=1)


def pooled(name: str) -> StoredEncoder:
    encoder, pieces, _ = open_encoder(name, MAX_TOKENS)
    return as_int8(_Pooled(encoder), encoder.get_input_embeddings(), pieces)  # type: ignore[operator]

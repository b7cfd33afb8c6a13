"""The export to ONNX of what `Classifier.logits` computes."""

import torch
from torch import Tensor, nn

from modsift.core.onnx import OnnxNetwork
from modsift.models.gcn.settings import Settings
from modsift.models.storage import Arrays


class _Scorer(nn.Module):
    def __init__(self, arrays: Arrays, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.stored = nn.ParameterDict({name: torch.tensor(each).float() for name, each in arrays.items()})

    def forward(self, ids: Tensor, counts: Tensor) -> Tensor:
        stored = self.stored
        edges = (counts.sign() + counts.clamp(min=1).log()) * stored["token_weights"][ids]
        if self.settings.normalisation == "sum":
            edges, loops = edges / stored["text_degree"], torch.ones(())
        else:  # as paper.symmetric
            loops = 1 / (edges.sum(dim=1, keepdim=True) + 1)
            edges = edges * loops.sqrt() * (stored["word_degree"][ids] + 1).rsqrt()
        first, second = (
            (edges[..., None] * stored[name][ids]).sum(dim=1) for name in ("first_weights", "second_messages")
        )
        hidden = (first + stored["first_bias"]).relu()
        return second + loops * hidden @ stored["second_weights"] + stored["second_bias"]


def to_onnx(arrays: Arrays, settings: Settings) -> OnnxNetwork:
    """Return a network that takes each text's different tokens and their counts. Padding has a count of 0."""
    ids, axes = torch.zeros(2, 3, dtype=torch.int64), ("texts", "tokens")
    return OnnxNetwork.traced(_Scorer(arrays, settings), {"ids": (ids, axes), "counts": (ids.float(), axes)})

"""From a sentence encoder's layers to the vectors that a policy reads."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


def embedded(network: Any, inputs: dict[str, Any], level: str) -> Tensor:
    """Return texts by vectors by dimensions."""
    found = network(inputs)
    layers, output = found["all_layer_embeddings"], found["token_embeddings"]
    depth = len(layers) - 1
    middle = torch.stack(layers[depth // 3 : depth * 2 // 3 + 1]).sum(dim=0)
    if "attention_mask" in inputs:
        middle = middle * inputs["attention_mask"][..., None]
    if level == "sentence":
        output, middle = found["sentence_embedding"][:, None], middle.sum(dim=1, keepdim=True)
    halves = [functional.normalize(half, dim=2) for half in (output, middle)]
    widths = [int(half.shape[2]) for half in halves]
    return torch.cat(
        [functional.pad(half, (0, max(widths) - width)) for half, width in zip(halves, widths, strict=True)],
        dim=2,
    )


class Unpadded(nn.Module):
    """The encoder for texts of one length, which need no mask."""

    def __init__(self, network: Any, level: str) -> None:
        super().__init__()
        self.network, self.level = network, level
        self.typed = "token_type_ids" in network.tokenizer.model_input_names

    def forward(self, ids: Tensor) -> Tensor:
        types = {"token_type_ids": torch.zeros_like(ids)} if self.typed else {}
        return embedded(self.network, {"input_ids": ids, **types}, self.level)

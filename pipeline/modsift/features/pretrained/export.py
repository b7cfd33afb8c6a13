"""The export of a pretrained encoder to ONNX."""

from pathlib import Path

import torch
from torch import Tensor, nn

from modsift.core.errors import ModsiftError
from modsift.core.onnx import OnnxNetwork
from modsift.features.pretrained.network import Network, open_encoder
from modsift.features.pretrained.pieces import Pieces
from modsift.features.pretrained.stored import StoredEncoder
from modsift.text.vocabulary import Docs

MAX_BYTES = 2 * 10**9
"""The largest size of an ONNX file."""


class _Unpadded(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, ids: Tensor) -> Tensor:
        states = self.network.encoder(input_ids=ids, token_type_ids=torch.zeros_like(ids))[0]
        return self.network.head(states.mean(dim=1))


def typical_texts() -> list[str]:
    """Return model-written texts of many kinds and languages, for int8 scales that depend on no dataset."""
    return Path(__file__).with_name("typical.txt").read_text(encoding="utf-8").splitlines()


def fits_onnx(encoder: nn.Module) -> bool:
    return 4 * sum(each.numel() for each in encoder.parameters()) <= MAX_BYTES


def check_size(encoder: nn.Module, name: str) -> None:
    if not fits_onnx(encoder):
        raise ModsiftError(
            f"{name} is over the 2 GB that ONNX holds. Keep fewer `layers`, or choose another."
        )


def traced(network: nn.Module) -> OnnxNetwork:
    """Export a network that takes texts of one length, as texts by tokens, and so needs no mask."""
    ids = torch.full((2, 5), 4), ("texts", "tokens")
    return OnnxNetwork.traced(network, {"ids": ids}, output="outputs")


def to_onnx(network: Network) -> OnnxNetwork:
    return traced(_Unpadded(network))


def as_int8(network: nn.Module, words: nn.Module, pieces: Pieces, per_token: bool = False) -> StoredEncoder:
    """Export and quantise a network, which is spoilt by it. `words` is its table of embeddings.

    That table is most of a multilingual encoder, and tracing would copy it several times, so it waits aside.
    """
    (name,) = (f"{name}.weight" for name, each in network.named_modules() if each is words)
    table = words.get_parameter("weight").detach()
    words.weight = nn.Parameter(table[:5].clone())
    return StoredEncoder(pieces, traced(network)).quantised(typical_texts(), {name: table.numpy()}, per_token)


def frozen(name: str, docs: Docs, max_tokens: int = 128) -> StoredEncoder:
    """Return a pretrained encoder as it is, in int8, with scales from these texts."""
    encoder, pieces, _ = open_encoder(name, max_tokens)
    check_size(encoder, name)
    return StoredEncoder(pieces, to_onnx(Network(encoder, nn.Identity()))).quantised(docs)

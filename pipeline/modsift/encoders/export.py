"""The export of a pretrained encoder to ONNX, and the check that it computes what its source does."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from modsift.core.errors import ModsiftError
from modsift.core.onnx import OnnxNetwork
from modsift.encoders.hub import first_line
from modsift.encoders.network import Network, open_encoder
from modsift.encoders.pieces import Pieces
from modsift.encoders.stored import StoredEncoder
from modsift.text.vocabulary import Docs

MAX_BYTES = 2 * 10**9
"""The largest size of an ONNX file."""
_TOLERANCE = 1e-3
"""How far an export's outputs may be from the source's, as a share of the largest."""


class ExportError(ModsiftError):
    def __init__(self, cause: str) -> None:
        super().__init__(
            f"This network cannot be converted to ONNX: {cause.rstrip('.')}. "
            "Choose one of another design, such as BERT, RoBERTa or ModernBERT."
        )
        self.cause = cause


class _Unpadded(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, ids: Tensor) -> Tensor:
        return self.network.head(self.network.encoder(input_ids=ids)[0].mean(dim=1))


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


def longest_input(pieces: Pieces) -> Tensor:
    """Return the ids of a text that is as long as the encoder takes."""
    text = " ".join(typical_texts())
    ids, _ = pieces.flat([" ".join([text] * (1 + pieces.longest // len(text.split())))])
    return torch.from_numpy(ids)


def _probes(ids: Tensor) -> list[Tensor]:
    """Return batches of several lengths and sizes, none of which has the shape that was traced."""
    shapes = [(1, 2), (3, 7), (1, 33), (1, len(ids) // 2 + 1), (1, len(ids))]
    return [torch.stack([ids.roll(-row)[:length] for row in range(size)]) for size, length in shapes]


def _gives(exported: OnnxNetwork, ids: Tensor, own: NDArray[np.float32]) -> bool:
    try:
        ours = exported(ids.numpy())
    except Exception:  # the runtime's errors have no other base in common
        return False
    return ours.shape == own.shape and np.abs(ours - own).max() <= _TOLERANCE * max(np.abs(own).max(), 1)


def traced(network: nn.Module, ids: Tensor) -> OnnxNetwork:
    """Export a network that takes texts of one length, as texts by tokens, and so needs no mask.

    A trace fixes each choice that the network makes in Python. ModernBERT, for one, skips its sliding window
    for a short text. So the trace is of the longest input, `ids`, and is then compared at other lengths.
    """
    example, probes = (ids.repeat(2, 1), ("texts", "tokens")), _probes(ids)
    try:
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            expected = [network.eval()(each).numpy() for each in probes]
            exported = OnnxNetwork.traced(network, {"ids": example}, output="outputs")
    except Exception as error:  # the tracer's errors have no other base in common
        raise ExportError(first_line(error)) from error
    for probe, own in zip(probes, expected, strict=True):
        if not _gives(exported, probe, own):
            raise ExportError(f"its outputs for a text of {probe.shape[1]} tokens would change")
    return exported


def to_onnx(network: Network, pieces: Pieces) -> OnnxNetwork:
    return traced(_Unpadded(network), longest_input(pieces))


def as_int8(network: nn.Module, words: Any, pieces: Pieces, per_token: bool = False) -> StoredEncoder:
    """Export and quantise a network. `words` is its table of embeddings.

    That table is most of a multilingual encoder, and tracing would copy it several times, so it waits aside
    while the few rows that the trace needs stand in for it.
    """
    (name,) = (f"{name}.weight" for name, each in network.named_modules() if each is words)
    table, padding = words.weight, words.padding_idx
    rows, ids = longest_input(pieces).unique(return_inverse=True)
    words.weight, words.padding_idx = nn.Parameter(table.detach()[rows]), None
    try:
        exported = traced(network, ids)
    finally:
        words.weight, words.padding_idx = table, padding
    whole = {name: table.detach().numpy()}
    return StoredEncoder(pieces, exported).quantised(typical_texts(), whole, per_token)


def frozen(name: str, docs: Docs, max_tokens: int = 128) -> StoredEncoder:
    """Return a pretrained encoder as it is, in int8, with scales from these texts."""
    encoder, pieces, _ = open_encoder(name, max_tokens)
    check_size(encoder, name)
    return StoredEncoder(pieces, to_onnx(Network(encoder, nn.Identity()), pieces)).quantised(docs)

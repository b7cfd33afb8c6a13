"""The conversion of a torch network to an encoder, with the check that it computes what its source does."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from modsift.core.errors import ModsiftError
from modsift.core.onnx import OnnxNetwork
from modsift.encoders.encoder import Encoder, unpadded_batches
from modsift.encoders.hub import first_line
from modsift.encoders.networks import SentenceVectors
from modsift.encoders.pieces import Pieces
from modsift.encoders.quantise import quantise
from modsift.encoders.rewriting import with_fused_attention
from modsift.text.vocabulary import Docs

MAX_BYTES = 2 * 10**9
"""The largest size of an ONNX file."""
_TOLERANCE = 1e-3
"""How far an export's outputs may be from the source's, as a share of the largest."""
_SAMPLED_TEXTS = 256


class ConversionError(ModsiftError):
    def __init__(self, name: str, cause: str) -> None:
        super().__init__(
            f"{name} cannot be converted to ONNX: {cause}. "
            "Choose another, such as one of the design of BERT, RoBERTa or ModernBERT."
        )


def typical_texts() -> list[str]:
    """Return model-written texts of many kinds and languages, for int8 scales that depend on no dataset."""
    return Path(__file__).with_name("typical.txt").read_text(encoding="utf-8").splitlines()


def _longest_input(pieces: Pieces) -> Tensor:
    """Return the ids of a text that is as long as the encoder takes."""
    text = " ".join(typical_texts())
    ids, _ = pieces.flat([" ".join([text] * (1 + pieces.longest // len(text.split())))])
    return torch.from_numpy(ids)


def _probes(ids: Tensor) -> list[Tensor]:
    """Return batches of several lengths and sizes, none of which has the shape that was traced."""
    shapes = [(1, 2), (3, 7), (1, 33), (1, len(ids) // 2 + 1), (1, len(ids))]
    return [torch.stack([ids.roll(-row)[:length] for row in range(size)]) for size, length in shapes]


def _agree(found: NDArray[np.float32], own: NDArray[np.float32]) -> bool:
    return found.shape == own.shape and np.abs(found - own).max() <= _TOLERANCE * max(np.abs(own).max(), 1)


def _traced(name: str, network: nn.Module, ids: Tensor, heads: int = 0) -> OnnxNetwork:
    """A trace fixes each choice that the network makes in Python.

    ModernBERT, for one, skips its sliding window for a short text. So the trace is of the longest input,
    `ids`, and is then compared at other lengths. With the number of `heads`, its attention is fused first.
    """
    if 4 * sum(each.numel() for each in network.parameters()) > MAX_BYTES:
        raise ModsiftError(
            f"{name} is over the 2 GB that ONNX holds. Choose a smaller one, or in a transformer model keep "
            "fewer `layers`."
        )
    example, probes = (ids.repeat(2, 1), ("texts", "tokens")), _probes(ids)
    try:
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            expected = [network.eval()(each).numpy() for each in probes]
            exported = OnnxNetwork.traced(network, {"ids": example}, output="outputs")
        if heads:
            exported = OnnxNetwork(with_fused_attention(exported.content, heads))
        found = [exported(each.numpy()) for each in probes]
    except Exception as error:  # the errors of the tracer and of the runtime have no other base in common
        raise ConversionError(name, first_line(error)) from error
    for probe, ours, own in zip(probes, found, expected, strict=True):
        if not _agree(ours, own):
            raise ConversionError(name, f"its outputs for a text of {probe.shape[1]} tokens would change")
    return exported


def convert(name: str, network: nn.Module, pieces: Pieces) -> Encoder:
    """Return one of the wrappers in networks.py as an encoder in float32. An error calls it `name`."""
    return Encoder(pieces, _traced(name, network, _longest_input(pieces)))


def convert_to_int8(
    name: str, network: nn.Module, pieces: Pieces, docs: Docs = (), per_token: bool = False
) -> Encoder:
    """The scales are measured on some of `docs`, or else on typical texts. `per_token` is `quantise`'s.

    The table of embeddings is most of a multilingual encoder, and tracing would copy it several times. So it
    waits aside, while the few rows that the trace needs stand in for it.
    """
    model: Any = next(each for each in network.modules() if hasattr(each, "get_input_embeddings"))
    words = model.get_input_embeddings()
    table, padding = words.weight, words.padding_idx
    rows, ids = _longest_input(pieces).unique(return_inverse=True)
    words.weight, words.padding_idx = nn.Parameter(table.detach()[rows]), None
    try:
        exported = _traced(name, network, ids, getattr(model.config, "num_attention_heads", 0))
    finally:
        words.weight, words.padding_idx = table, padding
    whole = {path: table.detach().numpy() for path, each in network.named_parameters() if each is table}
    docs = docs or typical_texts()
    chosen = np.random.default_rng(0).permutation(len(docs))[:_SAMPLED_TEXTS]
    samples = (batch.ids for batch in unpadded_batches(pieces.parts([docs[row] for row in chosen])))
    return Encoder(pieces, OnnxNetwork(quantise(exported.content, samples, whole, per_token)))


def convert_sentence_vectors(network: SentenceVectors) -> Encoder:
    """The model may prepare a text in ways that its tokeniser does not know, so whole texts are compared."""
    encoder = convert(network.name, network, network.pieces())
    texts = ["", "Thanks!", " Is it 12 °C in São Paulo?\n", "A long post. " * 20]
    if not all(map(_agree, encoder.first(texts), map(network.of_text, texts))):
        raise ConversionError(network.name, "its vectors would change")
    return encoder

"""Pretrained networks in torch, opened and wrapped for their conversion.

Each wrapper takes the ids of texts of one length, as texts by tokens, and so needs no mask.
"""

import json
import warnings
from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging

from modsift.core.builtin import bundle_path
from modsift.core.errors import ModsiftError
from modsift.encoders.compact import Restored
from modsift.encoders.hub import is_compact, loading, located, refuse_bundle
from modsift.encoders.pieces import Pieces

_SIXTHS = (2, 4, 5, 6)


def _silence() -> None:
    logging.disable_progress_bar()
    logging.set_verbosity_error()


def _check_tokeniser(tokeniser: Any, config: Any, name: str) -> None:
    """Where a tokeniser's files are missing, transformers makes one up from a few special tokens."""
    words, rows = len(tokeniser) - len(tokeniser.all_special_ids), getattr(config, "vocab_size", None)
    if rows and not (words <= rows <= 2 * len(tokeniser)):
        raise ModsiftError(
            f"{name} lacks its tokeniser: the network has {rows:,} tokens, and the tokeniser that was found "
            f"has {len(tokeniser):,}. Save the model's own beside it, with tokenizer.save_pretrained(FOLDER)."
        )


def open_config(name: str) -> tuple[Any, Any]:
    """Return a model's configuration and its tokeniser."""
    _silence()
    source, revision = located(name)
    with loading(name):
        config = AutoConfig.from_pretrained(source, revision=revision, trust_remote_code=False)
        tokeniser = AutoTokenizer.from_pretrained(source, revision=revision, trust_remote_code=False)
    if config.is_encoder_decoder or not hasattr(tokeniser, "backend_tokenizer"):
        raise ModsiftError(f"{name} is not an encoder with a fast tokeniser. Choose one like BERT.")
    _check_tokeniser(tokeniser, config, name)
    return config, tokeniser


def _pieces(tokeniser: Any, longest: int) -> Pieces:
    backend = deepcopy(tokeniser.backend_tokenizer)
    backend.no_padding()
    backend.enable_truncation(longest)
    return Pieces(backend.to_str())


def _longest(network: Any, max_tokens: int) -> int:
    positions = getattr(network.config, "max_position_embeddings", -1)  # XLNet has no limit, and says -1
    for name, table in network.named_modules():
        # RoBERTa's positions start after that of its padding.
        if name.endswith("position_embeddings") and getattr(table, "padding_idx", None) is not None:
            positions = table.num_embeddings - table.padding_idx - 1
    return min(max_tokens, positions) if positions > 0 else max_tokens


def as_pieces(tokeniser: Any, network: Any, max_tokens: int) -> Pieces:
    """Return the tokeniser as a bundle has it, which cuts a text into parts that the network takes."""
    return _pieces(tokeniser, _longest(network, max_tokens))


def open_weights(kind: Any, name: str, config: Any) -> tuple[Any, list[str]]:
    """Return a network of one of transformers' Auto classes, and the weights that its files lack."""
    source, revision = located(name)
    with loading(name):
        network, found = kind.from_pretrained(
            source,
            revision=revision,
            config=config,
            dtype=torch.float32,
            trust_remote_code=False,
            output_loading_info=True,
        )
    if not all(each.isfinite().all() for each in network.parameters()):
        raise ModsiftError(f"The weights of {name} are damaged: some are no numbers. Get another copy.")
    return network.eval(), sorted(found["missing_keys"])


def _keep_layers(config: Any, layers: int | None, name: str) -> None:
    if layers:
        if layers > config.num_hidden_layers:
            raise ModsiftError(f"layers is {layers}, but {name} has {config.num_hidden_layers}.")
        config.num_hidden_layers = layers


def open_compact(name: str, max_tokens: int, layers: int | None = None) -> tuple[Any, Pieces, Restored]:
    """Return what `open_encoder` does, and the rest of what a compact bundle holds."""
    with loading(name):
        stored = Restored.load(bundle_path(name))
        _keep_layers(stored.config, layers, name)
        encoder, tokeniser = stored.encoder(), json.loads(Pieces.load(bundle_path(name)).content)
    tokeniser["truncation"]["max_length"] = _longest(encoder, max_tokens)
    return encoder, Pieces(json.dumps(tokeniser, ensure_ascii=False, separators=(",", ":"))), stored


def open_encoder(name: str, max_tokens: int, layers: int | None = None) -> tuple[Any, Pieces]:
    """Return the encoder with only its first `layers`, and its tokeniser."""
    if is_compact(name):
        return open_compact(name, max_tokens, layers)[:2]
    refuse_bundle(name)
    config, tokeniser = open_config(name)
    _keep_layers(config, layers, name)
    encoder, missing = open_weights(AutoModel, name, config)
    missing = [each for each in missing if not each.startswith("pooler.")]
    if missing:
        raise ModsiftError(f"{name} has no weights for {missing[0]}. Get another copy, or choose another.")
    if getattr(encoder, "pooler", None):
        encoder.pooler = None  # it is not used, and DDP waits for every weight's gradient
    return encoder, as_pieces(tokeniser, encoder, max_tokens)


class LastLayer(nn.Module):
    """The mean of an encoder's last layer."""

    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, ids: Tensor) -> Tensor:
        return self.encoder(input_ids=ids)[0].mean(dim=1)


def _layer_means(states: Sequence[Tensor]) -> Tensor:
    """Return four layers' means. The last keeps a text's topic, and earlier ones its tone and wording."""
    return torch.cat([states[(len(states) - 1) * each // 6].mean(dim=1) for each in _SIXTHS], dim=1)


class SeveralLayers(nn.Module):
    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, ids: Tensor) -> Tensor:
        return _layer_means(self.encoder(input_ids=ids, output_hidden_states=True).hidden_states)


class WithHead(nn.Module):
    """An encoder with a head on the mean and the maximum of its last layer.

    Its outputs are the labels' logits, and then the vector of `SeveralLayers`, for other models to build on.
    """

    def __init__(self, encoder: Any, labels: int, within: Mapping[int, int] | None = None) -> None:
        """`within` has, for a label that implies another, that other one."""
        super().__init__()
        self.encoder, self.head = encoder, nn.Linear(2 * encoder.config.hidden_size, labels)
        self.within = dict(within or {})

    def logits(self, mean: Tensor, maximum: Tensor) -> Tensor:
        """The head gives an inner label's chance given the outer one, and its own is the product of the two.

        So it follows the outer label in a language whose rows judge only that.
        """
        own = self.head(torch.cat([mean, maximum], dim=1)).float()
        columns = list(own.unbind(dim=1))
        for inner, outer in self.within.items():
            odds_against = [-own[:, inner], -own[:, outer], -own[:, inner] - own[:, outer]]
            columns[inner] = -torch.stack(odds_against, dim=1).logsumexp(dim=1)
        return torch.stack(columns, dim=1) if self.within else own

    def forward(self, ids: Tensor) -> Tensor:
        found = self.encoder(input_ids=ids, output_hidden_states=True)
        logits = self.logits(found[0].mean(dim=1), found[0].amax(dim=1))
        return torch.cat([logits, _layer_means(found.hidden_states)], dim=1)


class Logits(nn.Module):
    """The outputs of a text classifier."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, ids: Tensor) -> Tensor:
        return self.network(input_ids=ids).logits


class SentenceVectors(nn.Module):
    """A model of sentence-transformers, which gives texts by vectors by dimensions.

    A text has one vector, or at the level `word` one for each piece. A vector has two halves of length 1: the
    model's output, which keeps the topic, and the mean of its middle layers, which have tone and style.
    """

    def __init__(self, name: str, level: str) -> None:
        from sentence_transformers import SentenceTransformer

        super().__init__()
        _silence()
        source, revision = located(name)
        with loading(name), warnings.catch_warnings(action="ignore"):
            network: Any = SentenceTransformer(
                source, revision=revision, device="cpu", local_files_only=not revision
            )
        if network.transformers_model is None:
            raise ModsiftError(f"The encoder {name} has no transformer layers. Choose one that has.")
        _check_tokeniser(network.tokenizer, network.transformers_model.config, name)
        network.transformers_model.config.output_hidden_states = True
        self.network: Any = network.float().eval()
        self.name, self.level = name, level

    def pieces(self) -> Pieces:
        if not hasattr(self.network.tokenizer, "backend_tokenizer"):
            raise ModsiftError(f"{self.name} has no fast tokeniser. Choose an encoder like BERT.")
        return _pieces(self.network.tokenizer, self.network.max_seq_length)

    def _vectors(self, inputs: dict[str, Any]) -> Tensor:
        found = self.network(inputs)
        layers, output = found["all_layer_embeddings"], found["token_embeddings"]
        depth = len(layers) - 1
        middle = torch.stack(layers[depth // 3 : depth * 2 // 3 + 1]).sum(dim=0)
        if self.level == "sentence":
            output, middle = found["sentence_embedding"][:, None], middle.sum(dim=1, keepdim=True)
        halves = [functional.normalize(half, dim=2) for half in (output, middle)]
        widths = [int(half.shape[2]) for half in halves]
        gaps = [max(widths) - width for width in widths]
        padded = [functional.pad(half, (0, gap)) for half, gap in zip(halves, gaps, strict=True)]
        return torch.cat(padded, dim=2)

    def forward(self, ids: Tensor) -> Tensor:
        inputs = {"input_ids": ids}
        if "token_type_ids" in self.network.tokenizer.model_input_names:
            inputs["token_type_ids"] = torch.zeros_like(ids)
        return self._vectors(inputs)

    @torch.no_grad()
    def of_text(self, text: str) -> NDArray[np.float32]:
        """Run the model as its users do, with its own tokeniser and whatever inputs that makes."""
        return self._vectors(self.network.preprocess([text]))[0].numpy()

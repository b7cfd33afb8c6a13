"""The mean of an encoder's last layer, and a head on it."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging

from modsift.core.errors import ModsiftError
from modsift.encoders.hub import loading, located
from modsift.encoders.pieces import Pieces


class Network(nn.Module):
    def __init__(self, encoder: nn.Module, head: nn.Module) -> None:
        super().__init__()
        self.encoder, self.head = encoder, head

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """`ids` is steps by texts by 1."""
        real = torch.arange(len(ids), device=ids.device) < lengths[:, None]
        states = self.encoder(input_ids=ids[..., 0].T, attention_mask=real.long())[0]
        return self.head((states * real[..., None]).sum(dim=1) / lengths[:, None])


def check_tokeniser(tokeniser: Any, config: Any, name: str) -> None:
    """Where a tokeniser's files are missing, transformers makes one up from a few special tokens."""
    words, rows = len(tokeniser) - len(tokeniser.all_special_ids), getattr(config, "vocab_size", None)
    if rows and not (words <= rows <= 2 * len(tokeniser)):
        raise ModsiftError(
            f"{name} lacks its tokeniser: the network has {rows:,} tokens, and the tokeniser that was found "
            f"has {len(tokeniser):,}. Save the model's own beside it, with tokenizer.save_pretrained(FOLDER)."
        )


def open_config(name: str) -> tuple[Any, Any]:
    """Return a model's configuration and its tokeniser."""
    logging.disable_progress_bar()
    logging.set_verbosity_error()
    source, revision = located(name)
    with loading(name):
        config = AutoConfig.from_pretrained(source, revision=revision, trust_remote_code=False)
        tokeniser = AutoTokenizer.from_pretrained(source, revision=revision, trust_remote_code=False)
    if config.is_encoder_decoder or not hasattr(tokeniser, "backend_tokenizer"):
        raise ModsiftError(f"{name} is not an encoder with a fast tokeniser. Choose one like BERT.")
    check_tokeniser(tokeniser, config, name)
    return config, tokeniser


def as_pieces(tokeniser: Any, network: Any, max_tokens: int) -> Pieces:
    """Return the tokeniser as a bundle has it, which cuts a text into parts that the network takes."""
    positions = getattr(network.config, "max_position_embeddings", -1)  # XLNet has no limit, and says -1
    for name, table in network.named_modules():
        # RoBERTa's positions start after that of its padding.
        if name.endswith("position_embeddings") and getattr(table, "padding_idx", None) is not None:
            positions = table.num_embeddings - table.padding_idx - 1
    backend = tokeniser.backend_tokenizer
    backend.no_padding()
    backend.enable_truncation(min(max_tokens, positions) if positions > 0 else max_tokens)
    return Pieces(backend.to_str())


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


def open_encoder(name: str, max_tokens: int, layers: int | None = None) -> tuple[nn.Module, Pieces, int]:
    """Return the encoder with only its first `layers`, its tokeniser, and the width of its output."""
    config, tokeniser = open_config(name)
    if layers:
        if layers > config.num_hidden_layers:
            raise ModsiftError(f"layers is {layers}, but {name} has {config.num_hidden_layers}.")
        config.num_hidden_layers = layers
    encoder, missing = open_weights(AutoModel, name, config)
    if missing := [each for each in missing if not each.startswith("pooler.")]:
        raise ModsiftError(f"{name} has no weights for {missing[0]}. Get another copy, or choose another.")
    if getattr(encoder, "pooler", None):
        encoder.pooler = None  # it is not used, and DDP waits for every weight's gradient
    return encoder, as_pieces(tokeniser, encoder, max_tokens), config.hidden_size

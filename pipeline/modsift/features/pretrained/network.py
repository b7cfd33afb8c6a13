"""The mean of an encoder's last layer, and a head on it."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging

from modsift.core.errors import ModsiftError
from modsift.features.pretrained.hub import loading, located
from modsift.features.pretrained.pieces import Pieces


class Network(nn.Module):
    def __init__(self, encoder: nn.Module, head: nn.Module) -> None:
        super().__init__()
        self.encoder, self.head = encoder, head

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """`ids` is steps by texts by 1."""
        real = torch.arange(len(ids), device=ids.device) < lengths[:, None]
        states = self.encoder(input_ids=ids[..., 0].T, attention_mask=real.long())[0]
        return self.head((states * real[..., None]).sum(dim=1) / lengths[:, None])


def open_config(name: str, max_tokens: int) -> tuple[Any, Pieces]:
    """Return a model's configuration and its tokeniser."""
    logging.disable_progress_bar()
    logging.set_verbosity_error()
    source, revision = located(name)
    with loading(name):
        config = AutoConfig.from_pretrained(source, revision=revision, trust_remote_code=False)
        tokeniser = AutoTokenizer.from_pretrained(source, revision=revision, trust_remote_code=False)
    if config.is_encoder_decoder or not hasattr(tokeniser, "backend_tokenizer"):
        raise ModsiftError(f"{name} is not an encoder with a fast tokeniser. Choose one like BERT.")
    backend, positions = tokeniser.backend_tokenizer, getattr(config, "max_position_embeddings", 512)
    backend.no_padding()
    # RoBERTa has two positions more than a power of two, and they are not for text.
    backend.enable_truncation(min(max_tokens, positions - 2 * (positions % 8 > 0)))
    return config, Pieces(backend.to_str())


def open_encoder(name: str, max_tokens: int, layers: int | None = None) -> tuple[nn.Module, Pieces, int]:
    """Return the encoder with only its first `layers`, its tokeniser, and the width of its output."""
    (config, pieces), (source, revision) = open_config(name, max_tokens), located(name)
    if layers:
        if layers > config.num_hidden_layers:
            raise ModsiftError(f"layers is {layers}, but {name} has {config.num_hidden_layers}.")
        config.num_hidden_layers = layers
    with loading(name):
        encoder = AutoModel.from_pretrained(source, revision=revision, config=config, dtype=torch.float32)
    if getattr(encoder, "pooler", None):
        encoder.pooler = None  # it is not used, and DDP waits for every weight's gradient
    return encoder.eval(), pieces, config.hidden_size

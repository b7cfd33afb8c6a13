"""The mean of an encoder's last layer, and a head on it."""

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging

from modsift.core.errors import ModsiftError
from modsift.features.pretrained.hub import loading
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


def open_encoder(name: str, max_tokens: int, layers: int | None = None) -> tuple[nn.Module, Pieces, int]:
    """Return the encoder with only its first `layers`, its tokeniser, and the width of its output."""
    logging.disable_progress_bar()
    logging.set_verbosity_error()
    with loading(name):
        config, tokeniser = AutoConfig.from_pretrained(name), AutoTokenizer.from_pretrained(name)
        if config.is_encoder_decoder or not hasattr(tokeniser, "backend_tokenizer"):
            raise ModsiftError(f"{name} is not an encoder with a fast tokeniser. Choose one like BERT.")
        if layers:
            if layers > config.num_hidden_layers:
                raise ModsiftError(f"layers is {layers}, but {name} has {config.num_hidden_layers}.")
            config.num_hidden_layers = layers
        encoder = AutoModel.from_pretrained(name, config=config, dtype=torch.float32)
    if getattr(encoder, "pooler", None):
        encoder.pooler = None  # it is not used, and DDP waits for every weight's gradient
    backend = tokeniser.backend_tokenizer
    backend.no_padding()
    # RoBERTa's first two positions are not for text.
    backend.enable_truncation(min(max_tokens, getattr(config, "max_position_embeddings", 514) - 2))
    return encoder.eval(), Pieces(backend.to_str()), config.hidden_size

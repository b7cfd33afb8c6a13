"""A compact model's network: stored in int8 apart from its embeddings, and restored to train further."""

import json
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple, Self

import onnx
import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel

from modsift.core.onnx import OnnxNetwork
from modsift.encoders.embeddings import FILE as EMBEDDINGS
from modsift.encoders.embeddings import Embeddings
from modsift.encoders.encoder import Encoder
from modsift.encoders.quantise import dequantised
from modsift.encoders.rewriting import rewritten

_CONFIGURATION = "configuration"


def compacted(encoder: Encoder, embeddings: Embeddings, config: Any) -> Encoder:
    """Return a quantised encoder whose network has no table, and records transformers' `config`."""
    model = onnx.load_from_string(encoder.network.content)
    gather = next(node for node in model.graph.node if node.op_type == "Gather" and node.input[1] == "ids")
    embedded, shape = gather.output[0].removesuffix(".bytes"), ["texts", "tokens", "width"]
    model.graph.input.append(onnx.helper.make_tensor_value_info(embedded, onnx.TensorProto.FLOAT, shape))
    model = rewritten(model, lambda node: ([], {}) if embedded in node.output else None)
    onnx.helper.set_model_props(model, {_CONFIGURATION: config.to_json_string()})
    return Encoder(encoder.pieces, OnnxNetwork(model.SerializeToString()), embeddings)


class Restored(NamedTuple):
    """The weights of the `WithHead` that was compacted, as they were rounded."""

    config: Any
    weights: dict[str, Tensor]
    embeddings: Embeddings

    @classmethod
    def load(cls, folder: Path) -> Self:
        model, embeddings = onnx.load_from_string(OnnxNetwork.load(folder).content), Embeddings.load(folder)
        if not embeddings:
            raise FileNotFoundError(f"{EMBEDDINGS} is missing")
        recorded = {each.key: each.value for each in model.metadata_props}
        config = AutoConfig.for_model(**json.loads(recorded[_CONFIGURATION]))
        weights = {name: torch.tensor(values) for name, values in dequantised(model).items()}
        return cls(config, weights, embeddings)

    def head(self) -> tuple[Tensor, Tensor]:
        return self.weights["head.weight"], self.weights["head.bias"]

    def encoder(self) -> Any:
        """Return the encoder, with as many layers as `config` now has."""
        # Drawing a table of the real size at random would take seconds, only for it to be replaced.
        small = deepcopy(self.config)
        small.vocab_size = (small.pad_token_id or 0) + 1
        encoder = AutoModel.from_config(small, dtype=torch.float32)
        encoder.pooler, encoder.config.vocab_size = None, self.config.vocab_size
        words = encoder.get_input_embeddings().weight
        for name, each in encoder.named_parameters(prefix="encoder"):
            if each is not words:
                each.detach().copy_(self.weights[name])
        table = torch.from_numpy(self.embeddings.table())
        encoder.set_input_embeddings(nn.Embedding.from_pretrained(table, freeze=False))
        return encoder.eval()

"""The network of `network.py` as ONNX, from its state dict."""

import numpy as np
from onnx import TensorProto

from modsift.models.lstm.settings import Settings
from modsift.models.onnx.graph import Graph
from modsift.models.storage import Arrays

_GATES = [0, 3, 1, 2]
"""PyTorch has input, forget, cell, output. ONNX has input, output, forget, cell."""


def to_onnx(state: Arrays, settings: Settings) -> bytes:
    graph, directions = Graph(), ["forwards", "backwards"][: 1 + settings.bidirectional]
    ids = graph.input("ids", np.int64, "steps", "texts", 1 + bool(settings.stem))
    lengths = graph.input("lengths", np.int64, "texts")
    states = graph("ReduceSum", graph("Gather", state["embedding.weight"], ids), [2], keepdims=0)
    for layer in range(settings.layers):
        inputs, recurrent, *biases = (
            np.stack(
                [
                    np.concatenate(np.take(np.split(state[f"{each}.{layer}.{name}_l0"], 4), _GATES, 0))
                    for each in directions
                ]
            )
            for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        states = graph(
            "LSTM",
            *(states, inputs, recurrent, np.hstack(biases), graph("Cast", lengths, to=TensorProto.INT32)),
            hidden_size=settings.hidden,
            direction="bidirectional" if settings.bidirectional else "forward",
        )
        states = graph("Reshape", graph("Transpose", states, perm=[0, 2, 1, 3]), [0, 0, -1])
    # The states past a text's end are zero.
    column = graph("Unsqueeze", lengths, [1])
    if settings.pooling == "max":
        step = graph("Unsqueeze", graph("Range", 0, graph("Gather", graph("Shape", ids), 0), 1), [1, 2])
        padding = graph("Cast", graph("GreaterOrEqual", step, column), to=TensorProto.FLOAT)
        pooled = graph("ReduceMax", graph("Sub", states, padding), axes=[0], keepdims=0)
    else:
        pooled = graph(
            "Div", graph("ReduceSum", states, [0], keepdims=0), graph("Cast", column, to=TensorProto.FLOAT)
        )
    hidden = graph("Relu", graph.dense(pooled, state["head.0.weight"].T, state["head.0.bias"]))
    return graph.finish(
        graph.dense(hidden, state["head.2.weight"].T, state["head.2.bias"]), len(state["head.2.bias"])
    )

"""The network of `network.py` as ONNX, from its state dict."""

import numpy as np
from onnx import TensorProto

from modsift.models.cnn_gru.settings import Settings
from modsift.models.onnx.graph import Graph
from modsift.models.storage import Arrays

_GATES = [1, 0, 2]
"""PyTorch has reset, update, new. ONNX has update, reset, new."""


def to_onnx(state: Arrays, settings: Settings) -> bytes:
    graph, window, pool = Graph(), settings.window, settings.pool
    ids = graph.input("ids", np.int64, "steps", "texts", 1 + bool(settings.stem))
    lengths = graph("Unsqueeze", graph.input("lengths", np.int64, "texts"), [1])

    def real(stride: int) -> str:
        steps = graph("Range", 0, graph("Gather", graph("Shape", ids), 0), stride)
        return graph("Cast", graph("Less", graph("Unsqueeze", steps, [1, 2]), lengths), to=TensorProto.FLOAT)

    def masked(states: str) -> str:
        return graph("Transpose", graph("Mul", states, real(1)), perm=[1, 2, 0])

    words = graph("ReduceSum", graph("Gather", state["embedding.weight"], ids), [2], keepdims=0)
    filters = state["convolution.weight"], state["convolution.bias"]
    found = graph("Relu", graph("Conv", masked(words), *filters, pads=[(window - 1) // 2, window // 2]))
    found = masked(graph("Transpose", found, perm=[2, 0, 1]))
    pooled = graph("MaxPool", found, kernel_shape=[pool], strides=[pool], pads=[0, pool - 1])
    inputs, recurrent, *biases = (
        np.concatenate(np.take(np.split(state[f"gru.{name}_l0"], 3), _GATES, 0))[None]
        for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    )
    states = graph(
        "GRU",
        *(graph("Transpose", pooled, perm=[2, 0, 1]), inputs, recurrent, np.hstack(biases)),
        hidden_size=settings.hidden,
        linear_before_reset=1,
    )
    lowered = graph("Mul", graph("Sub", real(pool), 1.0), 2.0)  # states lie between -1 and 1
    top = graph("ReduceMax", graph("Add", graph("Squeeze", states, [1]), lowered), axes=[0], keepdims=0)
    return graph.finish(graph.dense(top, state["head.weight"].T, state["head.bias"]), len(state["head.bias"]))

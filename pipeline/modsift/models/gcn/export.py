"""What `Classifier.logits` computes, as ONNX."""

import numpy as np

from modsift.models.gcn.settings import Settings
from modsift.models.onnx.graph import Graph
from modsift.models.storage import Arrays


def to_onnx(stored: Arrays, settings: Settings) -> bytes:
    """The inputs are each text's different tokens and their counts. Padding has a count of 0."""
    graph = Graph()
    ids, counts = (
        graph.input("ids", np.int64, "texts", "tokens"),
        graph.input("counts", np.float32, "texts", "tokens"),
    )
    raised = graph("Add", graph("Sign", counts), graph("Log", graph("Max", counts, 1.0)))
    edges = graph("Mul", raised, graph("Gather", stored["token_weights"], ids))
    loops: str | float = 1.0
    if settings.normalisation == "sum":
        edges = graph("Div", edges, stored["text_degree"])
    else:
        loops = graph("Reciprocal", graph("Add", graph("ReduceSum", edges, [1]), 1.0))
        senders = graph("Gather", (stored["word_degree"] + 1) ** -0.5, ids)
        edges = graph("Mul", graph("Mul", edges, graph("Sqrt", loops)), senders)

    def received(messages: str) -> str:
        sent = graph("Mul", graph("Unsqueeze", edges, [2]), graph("Gather", stored[messages], ids))
        return graph("ReduceSum", sent, [1], keepdims=0)

    hidden = graph("Relu", graph("Add", received("first_weights"), stored["first_bias"]))
    own = graph.dense(graph("Mul", loops, hidden), stored["second_weights"], stored["second_bias"])
    return graph.finish(graph("Add", received("second_messages"), own), len(stored["second_bias"]))

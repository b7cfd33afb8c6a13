"""Changes to an ONNX graph that leave its outputs as they are."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import numpy_helper
from onnx.helper import make_node

Constants = dict[str, ArrayLike]
Replacement = tuple[list[Any], Constants] | None
"""The nodes and constants that take a node's place, or None if it stays."""

RUNTIME = "com.microsoft"
"""The domain of onnxruntime's own operators."""


def _reads(node: Any) -> Iterator[str]:
    """A branch reads names of the graph around it, which its node does not list."""
    yield from node.input
    for attribute in node.attribute:
        for inner in attribute.g.node:
            yield from _reads(inner)


def rewritten(model: Any, replacement: Callable[[Any], Replacement]) -> Any:
    """Return the model with some nodes replaced, and without all that this leaves unused.

    A node that several replacements give is there once.
    """
    graph, nodes, constants = model.graph, dict[str, Any](), Constants()
    for node in graph.node:
        new, values = replacement(node) or ([node], {})
        nodes |= {each.output[0]: each for each in new}
        constants |= values
    used, needed = {each.name for each in graph.output}, []
    for node in reversed(nodes.values()):
        if used.intersection(node.output):
            needed.append(node)
            used.update(_reads(node))
    kept = [each for each in graph.initializer if each.name in used]
    kept += [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()]
    result = onnx.helper.make_graph(needed[::-1], graph.name, graph.input, graph.output, kept)
    versions = {each.domain: each.version for each in model.opset_import} | {RUNTIME: 1}
    sets = [onnx.helper.make_opsetid(*each) for each in versions.items()]
    return onnx.helper.make_model(
        result, opset_imports=sets, ir_version=model.ir_version, producer_name="modsift"
    )


def makers(model: Any) -> dict[str, Any]:
    """Return the node that makes each value."""
    return {name: node for node in model.graph.node for name in node.output}


def with_fused_attention(content: bytes, heads: int) -> bytes:
    """Return the network with one operator for each attention of BERT's plain kind. Any other stays.

    A trace has some sixty nodes for one, most of them for shapes, which a short text pays for in full.
    """
    model = onnx.load_from_string(content)
    made_by = makers(model)

    def behind(name: str, *operators: str) -> Any:
        """Follow first inputs back through these operators, and return the last node, if they are there."""
        node = None
        for operator in operators:
            node = made_by.get(name)
            if node is None or node.op_type != operator:
                return None
            name = node.input[0]
        return node

    def attention(node: Any) -> Replacement:
        mixed = behind(node.output[0], "Reshape", "Transpose", "Reshape", "MatMul")
        scores = mixed and behind(mixed.input[0], "Softmax", "MatMul")
        if not scores:
            return None
        query, key = (behind(name, "Mul", "Transpose", "Reshape", "Add") for name in scores.input)
        value = behind(mixed.input[1], "Transpose", "Reshape", "Add")
        if not (query and key and value):
            return None
        inputs = [each.output[0] for each in (query, key, value)]
        return [make_node("MultiHeadAttention", inputs, node.output, domain=RUNTIME, num_heads=heads)], {}

    return rewritten(model, attention).SerializeToString()

"""int8 quantisation of an ONNX encoder. A scale is fixed here or is one token's own, never a batch's.

A few channels of a transformer's activations are tens of times larger than the rest, and with one scale
for all, the rest would round to nothing. So each channel's size is shared with the weights that read it
(SmoothQuant, Xiao et al. 2023).
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import TensorProto, numpy_helper
from onnx.helper import make_empty_tensor_value_info, make_node

from modsift.encoders.rewriting import RUNTIME, Constants, Replacement, makers, rewritten

_Float32s = NDArray[np.float32]

_WEIGHT_LEVELS = 63
"""The weights have seven bits: with eight, sums overflow on processors that lack the VNNI instructions."""
_SMOOTHING, _PER_TOKEN_SMOOTHING, _TINY = 0.8, 0.5, 1e-5
_PRODUCT = "MatMulIntegerToFloat"


def _ranges(model: Any, names: list[str], samples: Iterable[NDArray[np.int64]]) -> dict[str, _Float32s]:
    """Return the lowest and the highest value of each channel of these activations."""
    if not names:  # GPT-2 multiplies by its weights in another way, so they stay as they are
        return {}
    model.graph.output.extend(map(make_empty_tensor_value_info, names))
    session = onnxruntime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    del model.graph.output[1:]
    low: dict[str, Any] = dict.fromkeys(names, 0)
    high = low.copy()
    for ids in samples:
        for name, values in zip(names, session.run(names, {"ids": ids}), strict=True):
            values = values.reshape(-1, values.shape[-1])
            low[name] = np.minimum(low[name], values.min(0))
            high[name] = np.maximum(high[name], values.max(0))
    return {name: np.stack([low[name], high[name]]) for name in names}


def _rounded(values: _Float32s, axis: int, levels: int) -> tuple[NDArray[np.int8], _Float32s]:
    scale = np.abs(values).max(axis=axis, keepdims=True).clip(_TINY) / levels
    return np.rint(values / scale).astype(np.int8), scale


def _as_bytes(
    source: str, ranges: _Float32s, reach: _Float32s, per_token: bool
) -> tuple[list[Any], Constants]:
    """Return the nodes and constants that round an activation. `reach` has each channel's largest weight."""
    smoothing = _PER_TOKEN_SMOOTHING if per_token else _SMOOTHING
    moved = np.abs(ranges).max(axis=0).clip(_TINY) ** smoothing / reach.clip(_TINY) ** (1 - smoothing)
    low, high = (-128 / 127, 1) if per_token else ((ranges[0] / moved).min(), (ranges[1] / moved).max())
    step = max(high - low, _TINY) / 255
    at = f"{source}.{{}}".format
    constants: Constants = {
        at("smooth"): (1 / moved).astype(np.float32),
        at("step"): np.float32(step),
        at("zero"): np.uint8(round(-low / step)),
    }
    nodes = [make_node("Mul", [source, at("smooth")], [at("even")])]
    if per_token:
        constants[at("tiny")] = np.float32(_TINY)
        nodes += [
            make_node("Abs", [at("even")], [at("sizes")]),
            make_node("ReduceMax", [at("sizes")], [at("largest")], axes=[-1]),
            make_node("Max", [at("largest"), at("tiny")], [at("size")]),
            make_node("Div", [at("even"), at("size")], [at("unit")]),
        ]
    nodes.append(make_node("QuantizeLinear", [*nodes[-1].output, at("step"), at("zero")], [at("bytes")]))
    return nodes, constants


def _product(
    node: Any, weights: _Float32s, ranges: _Float32s, reach: _Float32s, per_token: bool
) -> tuple[list[Any], Constants]:
    """Return the nodes and constants that replace a MatMul."""
    source, at = f"{node.input[0]}.{{}}".format, f"{node.output[0]}.{{}}".format
    nodes, constants = _as_bytes(node.input[0], ranges, reach, per_token)
    whole, scale = _rounded(weights / np.asarray(constants[source("smooth")])[:, None], 0, _WEIGHT_LEVELS)
    inputs = [source("bytes"), at("whole"), source("step"), at("scale"), source("zero")]
    nodes.append(make_node(_PRODUCT, inputs, [at("product")] if per_token else node.output, domain=RUNTIME))
    if per_token:
        nodes.append(make_node("Mul", [at("product"), source("size")], node.output))
    return nodes, constants | {at("whole"): whole, at("scale"): scale[0]}


def _look_up(node: Any, table: _Float32s) -> tuple[list[Any], Constants]:
    """Return the nodes and constants that replace a Gather of embeddings."""
    at, (whole, scale) = f"{node.output[0]}.{{}}".format, _rounded(table, 1, 127)
    return [
        make_node("Gather", [at("whole"), node.input[1]], [at("bytes")]),
        make_node("Gather", [at("scale"), node.input[1]], [at("scales")]),
        make_node("Cast", [at("bytes")], [at("floats")], to=TensorProto.FLOAT),
        make_node("Mul", [at("floats"), at("scales")], node.output),
    ], {at("whole"): whole, at("scale"): scale}


def _with_fused_biases(model: Any) -> Any:
    """Return the model with each bias added by its product, which saves a pass over the outputs."""
    made_by, shapes = makers(model), {each.name: each.dims for each in model.graph.initializer}

    def fused(node: Any) -> Replacement:
        product = made_by.get(node.input[1]) if node.op_type == "Add" else None
        if not (product and product.op_type == _PRODUCT):
            return None
        if shapes.get(node.input[0]) != shapes[product.input[3]]:
            return None
        return [make_node(_PRODUCT, [*product.input, "", node.input[0]], node.output, domain=RUNTIME)], {}

    return rewritten(model, fused)


def quantise(
    content: bytes,
    samples: Iterable[NDArray[np.int64]],
    whole: Mapping[str, _Float32s],
    per_token: bool,
) -> bytes:
    """Return the network in int8, with scales from `samples`, which are batches of typical inputs.

    `whole` has any table of embeddings of which the network holds only a stand-in, by the table's name.
    With `per_token`, each token's activations are scaled by their own largest. That takes a little longer,
    and clips nothing of a text that is unlike the samples.
    """
    model = onnx.load_from_string(content)
    tables = {
        each.name: numpy_helper.to_array(each)
        for each in model.graph.initializer
        if len(each.dims) == 2 and each.data_type == TensorProto.FLOAT
    } | dict(whole)

    def look_up(node: Any) -> Replacement:
        found = node.op_type == "Gather" and node.input[0] in tables
        return _look_up(node, tables[node.input[0]]) if found else None

    def multiplies(node: Any) -> bool:
        return node.op_type == "MatMul" and node.input[1] in tables

    def product(node: Any) -> Replacement:
        if not multiplies(node):
            return None
        source = node.input[0]
        return _product(node, tables[node.input[1]], ranges[source], reach[source], per_token)

    model = rewritten(model, look_up)
    reach: dict[str, _Float32s] = {}  # query, key and value read one activation, which is rounded once
    for node in filter(multiplies, model.graph.node):
        largest = np.abs(tables[node.input[1]]).max(axis=1)
        reach[node.input[0]] = np.maximum(largest, reach.get(node.input[0], 0))
    ranges = _ranges(model, list(reach), samples)
    return _with_fused_biases(rewritten(model, product)).SerializeToString()


def dequantised(model: Any) -> dict[str, _Float32s]:
    """Return a quantised network's weights by their names in torch. A node is named after its module."""
    stored = {each.name: numpy_helper.to_array(each) for each in model.graph.initializer}
    weights = {name: values for name, values in stored.items() if "/" not in name}
    for node in model.graph.node:
        if node.op_type == "Identity" and node.input[0] in stored:  # equal weights are stored once
            weights[node.output[0]] = stored[node.input[0]]
        for whole in (name for name in node.input if name.endswith(".whole")):
            values = stored[whole] * stored[whole.removesuffix("whole") + "scale"]
            if node.op_type == _PRODUCT:
                values = values.T * stored[node.input[0].removesuffix("bytes") + "smooth"]
            weights[".".join([*whole.split("/")[1:-1], "weight"])] = values
    return weights

"""int8 quantisation of an ONNX encoder. A scale is fixed here or is one token's own, never a batch's.

A few channels of a transformer's activations are tens of times larger than the rest, and with one scale
for all, the rest would round to nothing. So each channel's size is shared with the weights that read it
(SmoothQuant, Xiao et al. 2023).
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, numpy_helper
from onnx.helper import make_empty_tensor_value_info, make_node

_Float32s = NDArray[np.float32]
_Constants = dict[str, ArrayLike]

_WEIGHT_LEVELS = 63
"""The weights have seven bits: with eight, sums overflow on processors that lack the VNNI instructions."""
_SMOOTHING, _PER_TOKEN_SMOOTHING, _TINY = 0.8, 0.5, 1e-5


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


def _product(
    node: Any, weights: _Float32s, ranges: _Float32s, per_token: bool
) -> tuple[list[Any], _Constants]:
    """Return the nodes and constants that replace a MatMul."""
    sizes, reach = np.abs(ranges).max(axis=0).clip(_TINY), np.abs(weights).max(axis=1).clip(_TINY)
    smoothing = _PER_TOKEN_SMOOTHING if per_token else _SMOOTHING
    moved = sizes**smoothing / reach ** (1 - smoothing)
    low, high = (-128 / 127, 1) if per_token else ((ranges[0] / moved).min(), (ranges[1] / moved).max())
    step = max(high - low, _TINY) / 255
    whole, scale = _rounded(weights * moved[:, None], 0, _WEIGHT_LEVELS)
    constants: _Constants = {
        "smooth": 1 / moved,
        "step": np.float32(step),
        "zero": np.uint8(round(-low / step)),
        "whole": whole,
        "scale": (step * scale[0]).astype(np.float32),
    }
    at = f"{node.output[0]}.{{}}".format
    source, result = (at("unit"), at("product")) if per_token else (at("even"), node.output[0])
    nodes = [
        make_node("QuantizeLinear", [source, at("step"), at("zero")], [at("bytes")]),
        make_node("MatMulInteger", [at("bytes"), at("whole"), at("zero")], [at("sums")]),
        make_node("Cast", [at("sums")], [at("floats")], to=TensorProto.FLOAT),
        make_node("Mul", [at("floats"), at("scale")], [result]),
    ]
    if per_token:
        constants["tiny"] = np.float32(_TINY)
        nodes = [
            make_node("Abs", [at("even")], [at("sizes")]),
            make_node("ReduceMax", [at("sizes")], [at("largest")], axes=[-1]),
            make_node("Max", [at("largest"), at("tiny")], [at("size")]),
            make_node("Div", [at("even"), at("size")], [source]),
            *nodes,
            make_node("Mul", [result, at("size")], node.output),
        ]
    smoothed = make_node("Mul", [node.input[0], at("smooth")], [at("even")])
    return [smoothed, *nodes], {at(name): value for name, value in constants.items()}


def _look_up(node: Any, table: _Float32s) -> tuple[list[Any], _Constants]:
    """Return the nodes and constants that replace a Gather of embeddings."""
    at, (whole, scale) = f"{node.output[0]}.{{}}".format, _rounded(table, 1, 127)
    return [
        make_node("Gather", [at("whole"), node.input[1]], [at("bytes")]),
        make_node("Gather", [at("scale"), node.input[1]], [at("scales")]),
        make_node("Cast", [at("bytes")], [at("floats")], to=TensorProto.FLOAT),
        make_node("Mul", [at("floats"), at("scales")], node.output),
    ], {at("whole"): whole, at("scale"): scale}


def _rewritten(model: Any, replacement: Callable[[Any], tuple[list[Any], _Constants] | None]) -> Any:
    """Return the model with some nodes replaced, and without the weights that this leaves unused."""
    graph, nodes, constants = model.graph, [], _Constants()
    for node in graph.node:
        new, values = replacement(node) or ([node], {})
        nodes += new
        constants |= values
    used = {name for node in nodes for name in node.input}
    kept = [each for each in graph.initializer if each.name in used]
    kept += [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()]
    result = onnx.helper.make_graph(nodes, graph.name, graph.input, graph.output, kept)
    return onnx.helper.make_model(
        result, opset_imports=model.opset_import, ir_version=model.ir_version, producer_name="modsift"
    )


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

    def look_up(node: Any) -> tuple[list[Any], _Constants] | None:
        found = node.op_type == "Gather" and node.input[0] in tables
        return _look_up(node, tables[node.input[0]]) if found else None

    def multiplies(node: Any) -> bool:
        return node.op_type == "MatMul" and node.input[1] in tables

    def product(node: Any) -> tuple[list[Any], _Constants] | None:
        if not multiplies(node):
            return None
        return _product(node, tables[node.input[1]], ranges[node.input[0]], per_token)

    model = _rewritten(model, look_up)
    ranges = _ranges(model, sorted({node.input[0] for node in model.graph.node if multiplies(node)}), samples)
    return _rewritten(model, product).SerializeToString()


def without_table(content: bytes) -> bytes:
    """Return a quantised network that takes the pieces' embeddings as a second input, and has no table."""
    model = onnx.load_from_string(content)
    gather = next(node for node in model.graph.node if node.op_type == "Gather" and node.input[1] == "ids")
    embedded = gather.output[0].removesuffix(".bytes")

    def dropped(node: Any) -> tuple[list[Any], _Constants] | None:
        return ([], {}) if f"{node.output[0]}.".startswith(f"{embedded}.") else None

    shape = ["texts", "tokens", "width"]
    model.graph.input.append(onnx.helper.make_tensor_value_info(embedded, TensorProto.FLOAT, shape))
    return _rewritten(model, dropped).SerializeToString()

"""Writing an ONNX graph from arrays."""

from typing import Any

import numpy as np
from onnx import checker, helper, numpy_helper

_OPSET, _IR_VERSION = 17, 8


class Graph:
    """A value is its name. An array or a list that is given in place of one becomes a constant."""

    def __init__(self) -> None:
        self._inputs: list[Any] = []
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def input(self, name: str, kind: type, *shape: str | int) -> str:
        self._inputs.append(
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(kind)), shape)
        )
        return name

    def _name(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self._constants.append(numpy_helper.from_array(array, name := f"constant{len(self._constants)}"))
        return name

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        output = f"{operator.lower()}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, list(map(self._name, inputs)), [output], **attributes))
        return output

    def dense(self, value: str, weights: Any, bias: Any) -> str:
        return self("Add", self("MatMul", value, weights), bias)

    def finish(self, logits: str, labels: int) -> bytes:
        nodes = [*self._nodes, helper.make_node("Identity", [logits], ["logits"])]
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(np.float32))
        output = helper.make_tensor_value_info("logits", kind, ["texts", labels])
        model = helper.make_model(
            helper.make_graph(nodes, "modsift", self._inputs, [output], self._constants),
            opset_imports=[helper.make_opsetid("", _OPSET)],
            ir_version=_IR_VERSION,
            producer_name="modsift",
        )
        checker.check_model(model)
        return model.SerializeToString()

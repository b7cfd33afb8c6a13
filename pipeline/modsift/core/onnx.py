"""A network that is stored as ONNX, and so scores without torch."""

import os
from pathlib import Path
from typing import Any, Self

import onnxruntime
from numpy.typing import NDArray

from modsift.core.files import ONNX

onnxruntime.disable_telemetry_events()


class OnnxNetwork:
    def __init__(self, content: bytes) -> None:
        options = onnxruntime.SessionOptions()
        # Threads that spin while idle would take the cores from tokenising.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        threads = os.environ.get("OMP_NUM_THREADS", "")
        options.intra_op_num_threads = int(threads) if threads.isdecimal() else 0
        self.content = content
        self._session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]

    def __call__(self, *inputs: NDArray[Any]) -> NDArray[Any]:
        return self._session.run(None, dict(zip(self._inputs, inputs, strict=True)))[0]

    def save(self, folder: Path) -> None:
        (folder / ONNX).write_bytes(self.content)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls((folder / ONNX).read_bytes())

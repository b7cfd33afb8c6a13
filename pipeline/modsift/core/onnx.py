"""A network that is stored as ONNX, and so scores without torch."""

import io
import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import onnxruntime
from numpy.typing import NDArray

from modsift.core.cores import threads
from modsift.core.files import ONNX

if TYPE_CHECKING:
    from torch import Tensor, nn

onnxruntime.disable_telemetry_events()


class OnnxNetwork:
    def __init__(self, content: bytes) -> None:
        self.content = content

    @cached_property
    def _session(self) -> Any:
        """It is made on the first use, since it takes seconds for an encoder that may only be copied."""
        options = onnxruntime.SessionOptions()
        # Threads that spin while idle would take the cores from tokenising.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = 4  # an error is raised, and need not be printed too
        # Left to itself, it counts all of the machine's cores, and pins a thread to each.
        options.intra_op_num_threads = threads()
        return onnxruntime.InferenceSession(self.content, options, providers=["CPUExecutionProvider"])

    @cached_property
    def _inputs(self) -> list[str]:
        return [each.name for each in self._session.get_inputs()]

    @classmethod
    def traced(
        cls,
        network: "nn.Module",
        inputs: Mapping[str, tuple["Tensor", Sequence[str]]],
        output: str = "logits",
    ) -> Self:
        """Export a torch network. Each input has an example, and names for the leading axes that vary."""
        import torch

        file: Any = io.BytesIO()
        axes = {name: dict(enumerate(names)) for name, (_, names) in inputs.items()}
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                network.eval(),
                tuple(example for example, _ in inputs.values()),
                file,
                input_names=list(inputs),
                output_names=[output],
                dynamic_axes=axes | {output: {0: "texts"}},
                opset_version=17,
                dynamo=False,
            )
        return cls(file.getvalue())

    def __call__(self, *inputs: NDArray[Any]) -> NDArray[Any]:
        return self._session.run(None, dict(zip(self._inputs, inputs, strict=True)))[0]

    def save(self, folder: Path, name: str = ONNX) -> None:
        (folder / name).write_bytes(self.content)

    @classmethod
    def load(cls, folder: Path, name: str = ONNX) -> Self:
        return cls((folder / name).read_bytes())
